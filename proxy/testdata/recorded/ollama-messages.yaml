# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"msg_44c509726dbfac6239ff8c05","type":"message","role":"assistant","model":"tiny","content":[{"type":"text","text":"Once upon a time there lived a fox."}],"stop_reason":"end_turn","usage":{"input_tokens":21,"output_tokens":7}}
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"msg_07827a1775b61f30185db235","type":"message","role":"assistant","model":"tiny","content":[],"usage":{"input_tokens":1,"output_tokens":0}}}
    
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
    data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":21,"output_tokens":7}}
    
    event: message_stop
    data: {"type":"message_stop"}

- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/messages
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"msg_e0c2c9cec69d738fbae92658","type":"message","role":"assistant","model":"tiny","content":[{"type":"text","text":"Once upon a time"}],"stop_reason":"max_tokens","usage":{"input_tokens":21,"output_tokens":3}}
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/messages
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"msg_bc76a859a45c4dfd997deb78","type":"message","role":"assistant","model":"tiny","content":[],"usage":{"input_tokens":1,"output_tokens":0}}}
    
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
    data: {"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"input_tokens":21,"output_tokens":3}}
    
    event: message_stop
    data: {"type":"message_stop"}

- name: overflow/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":false,"truncate":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"msg_f8f477fab9ace46d3e8deeb0","type":"message","role":"assistant","model":"tiny","content":[{"type":"text","text":"Once upon a time there lived a fox."}],"stop_reason":"end_turn","usage":{"input_tokens":512,"output_tokens":7}}
- name: overflow/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":true,"truncate":false}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"msg_915bd31a2084c97695b605d1","type":"message","role":"assistant","model":"tiny","content":[],"usage":{"input_tokens":129,"output_tokens":0}}}
    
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
    data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":512,"output_tokens":7}}
    
    event: message_stop
    data: {"type":"message_stop"}

- name: call/whole
  preset: ollama
  outcome: waiting
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 200
  content_type: application/json
  body: |
    {"id":"msg_f3fd5ec5ae716f559e6b5745","type":"message","role":"assistant","model":"tiny","content":[{"type":"tool_use","id":"call_vqo2acuh","name":"weather","input":{"city":"Paris"}}],"stop_reason":"tool_use","usage":{"input_tokens":138,"output_tokens":10}}
- name: call/streamed
  preset: ollama
  outcome: waiting
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"msg_fe3f4c259b89e9a2556beea0","type":"message","role":"assistant","model":"tiny","content":[],"usage":{"input_tokens":29,"output_tokens":0}}}
    
    event: content_block_start
    data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"call_6ei7791l","name":"weather","input":{}}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"city\":\"Paris\"}"}}
    
    event: content_block_stop
    data: {"type":"content_block_stop","index":0}
    
    event: message_delta
    data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":138,"output_tokens":10}}
    
    event: message_stop
    data: {"type":"message_stop"}

- name: cap in a call/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/messages
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 200
  content_type: application/json
  body: |
    {"id":"msg_9273ad03a950e536dcea5ca1","type":"message","role":"assistant","model":"tiny","content":null,"stop_reason":"max_tokens","usage":{"input_tokens":138,"output_tokens":6}}
- name: cap in a call/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/messages
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"msg_a25059d12f13c80927cd5948","type":"message","role":"assistant","model":"tiny","content":[],"usage":{"input_tokens":138,"output_tokens":0}}}
    
    event: message_delta
    data: {"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"input_tokens":138,"output_tokens":6}}
    
    event: message_stop
    data: {"type":"message_stop"}

- name: killed/whole
  preset: ollama
  outcome: failed provider_error
  edit: provider_error
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: runner killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"msg_894b050d25cf81f70a5e489e","type":"message","role":"assistant","model":"tiny","content":[],"usage":{"input_tokens":2,"output_tokens":0}}}
    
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

- name: killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: message_start
    data: {"type":"message_start","message":{"id":"msg_31d704fe83daa6efbb9643b4","type":"message","role":"assistant","model":"tiny","content":[],"usage":{"input_tokens":2,"output_tokens":0}}}
    
    event: content_block_start
    data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" w0."}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" w1."}}
    
    event: content_block_delta
    data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" w2."}}

  broken: true
