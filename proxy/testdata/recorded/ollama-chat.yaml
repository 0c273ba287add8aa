# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"chatcmpl-238","object":"chat.completion","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"Once upon a time there lived a fox."},"finish_reason":"stop"}],"usage":{"prompt_tokens":21,"completion_tokens":7,"total_tokens":28}}
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"chatcmpl-980","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":"Once"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-980","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" upon"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-980","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" a time"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-980","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" there"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-980","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" lived"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-980","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" a fox."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-980","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":"stop"}]}
    
    data: {"id":"chatcmpl-980","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[],"usage":{"prompt_tokens":21,"completion_tokens":7,"total_tokens":28}}
    
    data: [DONE]

- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/chat/completions
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"chatcmpl-996","object":"chat.completion","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"Once upon a time"},"finish_reason":"length"}],"usage":{"prompt_tokens":21,"completion_tokens":3,"total_tokens":24}}
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/chat/completions
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"chatcmpl-75","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":"Once"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-75","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" upon"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-75","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" a time"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-75","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":"length"}]}
    
    data: {"id":"chatcmpl-75","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[],"usage":{"prompt_tokens":21,"completion_tokens":3,"total_tokens":24}}
    
    data: [DONE]

- name: overflow/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":false,"truncate":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"chatcmpl-20","object":"chat.completion","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"Once upon a time there lived a fox."},"finish_reason":"stop"}],"usage":{"prompt_tokens":512,"completion_tokens":7,"total_tokens":519}}
- name: overflow/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true},"truncate":false}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"chatcmpl-26","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":"Once"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-26","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" upon"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-26","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" a time"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-26","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" there"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-26","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" lived"},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-26","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" a fox."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-26","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":"stop"}]}
    
    data: {"id":"chatcmpl-26","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[],"usage":{"prompt_tokens":512,"completion_tokens":7,"total_tokens":519}}
    
    data: [DONE]

- name: call/whole
  preset: ollama
  outcome: waiting
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: application/json
  body: |
    {"id":"chatcmpl-690","object":"chat.completion","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_7w0weppw","index":0,"type":"function","function":{"name":"weather","arguments":"{\"city\":\"Paris\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":138,"completion_tokens":10,"total_tokens":148}}
- name: call/streamed
  preset: ollama
  outcome: waiting
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true},"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"chatcmpl-64","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":"","tool_calls":[{"id":"call_ov8mnaik","index":0,"type":"function","function":{"name":"weather","arguments":"{\"city\":\"Paris\"}"}}]},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-64","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":"tool_calls"}]}
    
    data: {"id":"chatcmpl-64","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[],"usage":{"prompt_tokens":138,"completion_tokens":10,"total_tokens":148}}
    
    data: [DONE]

- name: cap in a call/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/chat/completions
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: application/json
  body: |
    {"id":"chatcmpl-956","object":"chat.completion","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":""},"finish_reason":"length"}],"usage":{"prompt_tokens":138,"completion_tokens":6,"total_tokens":144}}
- name: cap in a call/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/chat/completions
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true},"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"chatcmpl-73","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":"length"}]}
    
    data: {"id":"chatcmpl-73","object":"chat.completion.chunk","created":1798517053,"model":"tiny","system_fingerprint":"fp_ollama","choices":[],"usage":{"prompt_tokens":138,"completion_tokens":6,"total_tokens":144}}
    
    data: [DONE]

- name: killed/whole
  preset: ollama
  outcome: failed provider_error
  edit: provider_error
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: runner killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"chatcmpl-923","object":"chat.completion.chunk","created":1798517057,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w0."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-923","object":"chat.completion.chunk","created":1798517057,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w1."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-923","object":"chat.completion.chunk","created":1798517057,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w2."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-923","object":"chat.completion.chunk","created":1798517057,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w3."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-923","object":"chat.completion.chunk","created":1798517057,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w4."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-923","object":"chat.completion.chunk","created":1798517057,"model":"","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}

- name: killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w0."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w1."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w2."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w3."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w4."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w5."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w6."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w7."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w8."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w9."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w10."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w11."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w12."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w13."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w14."},"finish_reason":null}]}
    
    data: {"id":"chatcmpl-173","object":"chat.completion.chunk","created":1798517059,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"index":0,"delta":{"role":"assistant","content":" w15."},"finish_reason":null}]}

  broken: true
