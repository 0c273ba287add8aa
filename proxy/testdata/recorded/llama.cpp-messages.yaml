# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"id":"chatcmpl-EWU3YM2lvRpnfkVFtqblxn7mHJml1aUR","type":"message","role":"assistant","content":[{"type":"text","text":"Once upon a time there lived a fox."}],"model":"tiny","stop_reason":"end_turn","stop_sequence":null,"usage":{"cache_read_input_tokens":20,"input_tokens":1,"output_tokens":7}}'
- name: stop/streamed
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"chatcmpl-IvLpxwKel7ogDtKj0QNpsfvR0QHDNPyp","type":"message","role":"assistant","content":[],"model":"tiny","stop_reason":null,"stop_sequence":null,"usage":{"cache_read_input_tokens":20,"input_tokens":1,"output_tokens":0}}}
    
    event: content_block_start
    data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Once"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" upon"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" a time"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" there"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" lived"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" a fox."}}
    
    event: content_block_stop
    data: {"type":"content_block_stop","index":0}
    
    event: message_delta
    data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":7}}
    
    event: message_stop
    data: {"type":"message_stop"}

- name: cap in text/whole
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/messages
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"id":"chatcmpl-bOxjqVsTW7GYJ79OxoFHJ3QbKW5z6Wz1","type":"message","role":"assistant","content":[{"type":"text","text":"Once upon a time"}],"model":"tiny","stop_reason":"max_tokens","stop_sequence":null,"usage":{"cache_read_input_tokens":20,"input_tokens":1,"output_tokens":3}}'
- name: cap in text/streamed
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/messages
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"chatcmpl-4jEzVBeH2K62L75H6h7SkhxxzgN90gAi","type":"message","role":"assistant","content":[],"model":"tiny","stop_reason":null,"stop_sequence":null,"usage":{"cache_read_input_tokens":20,"input_tokens":1,"output_tokens":0}}}
    
    event: content_block_start
    data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Once"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" upon"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" a time"}}
    
    event: content_block_stop
    data: {"type":"content_block_stop","index":0}
    
    event: message_delta
    data: {"type":"message_delta","delta":{"stop_reason":"max_tokens","stop_sequence":null},"usage":{"output_tokens":3}}
    
    event: message_stop
    data: {"type":"message_stop"}

- name: overflow/whole
  preset: llama.cpp
  outcome: failed context_window_exceeded
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":false,"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":{"code":400,"message":"request (532 tokens) exceeds the available context size (512 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":532,"n_ctx":512}}'
- name: overflow/streamed
  preset: llama.cpp
  outcome: failed context_window_exceeded
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":true,"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":{"code":400,"message":"request (532 tokens) exceeds the available context size (512 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":532,"n_ctx":512}}'
- name: call/whole
  preset: llama.cpp
  outcome: waiting
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"id":"chatcmpl-w7qRZ3kHtBfj1wUAeqf07pukhQ2RnYNK","type":"message","role":"assistant","content":[{"type":"tool_use","id":"1o3b4gic9H7hNhI5jhoVVITI6dCMLZ25","name":"weather","input":{"city":"Paris"}}],"model":"tiny","stop_reason":"tool_use","stop_sequence":null,"usage":{"cache_read_input_tokens":228,"input_tokens":1,"output_tokens":10}}'
- name: call/streamed
  preset: llama.cpp
  outcome: waiting
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"chatcmpl-5HIblCzSc2FrLQOzpEjgwCbjzuvcijus","type":"message","role":"assistant","content":[],"model":"tiny","stop_reason":null,"stop_sequence":null,"usage":{"cache_read_input_tokens":228,"input_tokens":1,"output_tokens":0}}}
    
    event: content_block_start
    data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"gTnsBFVrtwByra2rs2IAd2QUJk2uwKgX","name":"weather"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"\"city\":"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":" \"Par"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"is\"}"}}
    
    event: content_block_stop
    data: {"type":"content_block_stop","index":0}
    
    event: message_delta
    data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"output_tokens":10}}
    
    event: message_stop
    data: {"type":"message_stop"}

- name: cap in a call/whole
  preset: llama.cpp
  outcome: failed budget_exceeded
  path: /v1/messages
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"id":"chatcmpl-1QRolW70SRL9kAB7eZRTg3Tgvz8JTCyC","type":"message","role":"assistant","content":[{"type":"tool_use","id":"AJZsz5ZEEg3nHwgb6eCDh9szOf6bACS5","name":"weather","input":{}}],"model":"tiny","stop_reason":"max_tokens","stop_sequence":null,"usage":{"cache_read_input_tokens":228,"input_tokens":1,"output_tokens":6}}'
- name: cap in a call/streamed
  preset: llama.cpp
  outcome: failed budget_exceeded
  path: /v1/messages
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"chatcmpl-Fn8DGJxgG51JNWNbVPNH5ikZXhWU62Vf","type":"message","role":"assistant","content":[],"model":"tiny","stop_reason":null,"stop_sequence":null,"usage":{"cache_read_input_tokens":228,"input_tokens":1,"output_tokens":0}}}
    
    event: content_block_start
    data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"J3HF23zzoB9rRi89E8uAJdQpVcKvmx45","name":"weather"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"\"city\":"}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":" \"Par"}}
    
    event: content_block_stop
    data: {"type":"content_block_stop","index":0}
    
    event: message_delta
    data: {"type":"message_delta","delta":{"stop_reason":"max_tokens","stop_sequence":null},"usage":{"output_tokens":6}}
    
    event: message_stop
    data: {"type":"message_stop"}

- name: killed/whole
  preset: llama.cpp
  outcome: failed provider_error
  edit: provider_error
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: killed/streamed
  preset: llama.cpp
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"chatcmpl-az23dIB9klyyBTzIfZtymuAHMVL2JjlQ","type":"message","role":"assistant","content":[],"model":"tiny","stop_reason":null,"stop_sequence":null,"usage":{"cache_read_input_tokens":0,"input_tokens":24,"output_tokens":0}}}
    
    event: content_block_start
    data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" w0."}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" w1."}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" w2."}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" w3."}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" w4."}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" w5."}}

  broken: true
