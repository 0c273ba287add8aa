# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"finish_reason":"stop","index":0,"message":{"role":"assistant","content":"Once upon a time there lived a fox."}}],"created":1798517051,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion","usage":{"completion_tokens":7,"prompt_tokens":21,"total_tokens":28,"prompt_tokens_details":{"cached_tokens":0}},"id":"chatcmpl-A0pWHxztOkq6gD5hANGClTGobhZDnUZZ","timings":{"cache_n":0,"prompt_n":21,"prompt_ms":5.794,"prompt_per_token_ms":0.2759047619047619,"prompt_per_second":3624.4390749050744,"predicted_n":7,"predicted_ms":1.233,"predicted_per_token_ms":0.17614285714285716,"predicted_per_second":5677.210056772101}}'
- name: stop/streamed
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798517051,"id":"chatcmpl-kBPSDnijWC9pL8NdR2q9O47hpgkfoRkN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"Once"}}],"created":1798517051,"id":"chatcmpl-kBPSDnijWC9pL8NdR2q9O47hpgkfoRkN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" upon"}}],"created":1798517051,"id":"chatcmpl-kBPSDnijWC9pL8NdR2q9O47hpgkfoRkN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" a time"}}],"created":1798517051,"id":"chatcmpl-kBPSDnijWC9pL8NdR2q9O47hpgkfoRkN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" there"}}],"created":1798517051,"id":"chatcmpl-kBPSDnijWC9pL8NdR2q9O47hpgkfoRkN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" lived"}}],"created":1798517051,"id":"chatcmpl-kBPSDnijWC9pL8NdR2q9O47hpgkfoRkN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" a fox."}}],"created":1798517051,"id":"chatcmpl-kBPSDnijWC9pL8NdR2q9O47hpgkfoRkN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":"stop","index":0,"delta":{}}],"created":1798517051,"id":"chatcmpl-kBPSDnijWC9pL8NdR2q9O47hpgkfoRkN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[],"created":1798517051,"id":"chatcmpl-kBPSDnijWC9pL8NdR2q9O47hpgkfoRkN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk","usage":{"completion_tokens":7,"prompt_tokens":21,"total_tokens":28,"prompt_tokens_details":{"cached_tokens":20}},"timings":{"cache_n":20,"prompt_n":1,"prompt_ms":0.387,"prompt_per_token_ms":0.387,"prompt_per_second":2583.9793281653747,"predicted_n":7,"predicted_ms":1.047,"predicted_per_token_ms":0.14957142857142855,"predicted_per_second":6685.768863419294}}
    
    data: [DONE]

- name: cap in text/whole
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/chat/completions
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"finish_reason":"length","index":0,"message":{"role":"assistant","content":"Once upon a time"}}],"created":1798517051,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion","usage":{"completion_tokens":3,"prompt_tokens":21,"total_tokens":24,"prompt_tokens_details":{"cached_tokens":20}},"id":"chatcmpl-Io1W3XI7G20kWt3IzR6UCVrDPXzPlUsO","timings":{"cache_n":20,"prompt_n":1,"prompt_ms":0.34,"prompt_per_token_ms":0.34,"prompt_per_second":2941.176470588235,"predicted_n":3,"predicted_ms":0.374,"predicted_per_token_ms":0.12466666666666666,"predicted_per_second":8021.390374331551}}'
- name: cap in text/streamed
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/chat/completions
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798517051,"id":"chatcmpl-vBkSLU1oUGlf9z73n93XjjB8E6x98Slz","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"Once"}}],"created":1798517051,"id":"chatcmpl-vBkSLU1oUGlf9z73n93XjjB8E6x98Slz","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" upon"}}],"created":1798517051,"id":"chatcmpl-vBkSLU1oUGlf9z73n93XjjB8E6x98Slz","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" a time"}}],"created":1798517051,"id":"chatcmpl-vBkSLU1oUGlf9z73n93XjjB8E6x98Slz","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":"length","index":0,"delta":{}}],"created":1798517051,"id":"chatcmpl-vBkSLU1oUGlf9z73n93XjjB8E6x98Slz","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[],"created":1798517051,"id":"chatcmpl-vBkSLU1oUGlf9z73n93XjjB8E6x98Slz","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk","usage":{"completion_tokens":3,"prompt_tokens":21,"total_tokens":24,"prompt_tokens_details":{"cached_tokens":20}},"timings":{"cache_n":20,"prompt_n":1,"prompt_ms":0.497,"prompt_per_token_ms":0.497,"prompt_per_second":2012.0724346076458,"predicted_n":3,"predicted_ms":0.437,"predicted_per_token_ms":0.14566666666666667,"predicted_per_second":6864.988558352403}}
    
    data: [DONE]

- name: overflow/whole
  preset: llama.cpp
  outcome: failed context_window_exceeded
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":false,"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":{"code":400,"message":"request (532 tokens) exceeds the available context size (512 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":532,"n_ctx":512}}'
- name: overflow/streamed
  preset: llama.cpp
  outcome: failed context_window_exceeded
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true},"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":{"code":400,"message":"request (532 tokens) exceeds the available context size (512 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":532,"n_ctx":512}}'
- name: call/whole
  preset: llama.cpp
  outcome: waiting
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"finish_reason":"tool_calls","index":0,"message":{"role":"assistant","content":"","tool_calls":[{"type":"function","function":{"name":"weather","arguments":"{\"city\": \"Paris\"}"},"id":"6i83Lfl5xzY8eV3q3jBomQzm9I3F9Hpq"}]}}],"created":1798517051,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion","usage":{"completion_tokens":10,"prompt_tokens":229,"total_tokens":239,"prompt_tokens_details":{"cached_tokens":0}},"id":"chatcmpl-XQwHlpGBbOhag5K0UURqJiuGN0uAh1Dx","timings":{"cache_n":0,"prompt_n":229,"prompt_ms":96.801,"prompt_per_token_ms":0.4227117903930131,"prompt_per_second":2365.6780405161103,"predicted_n":10,"predicted_ms":15.642,"predicted_per_token_ms":1.5642,"predicted_per_second":639.3044367727912}}'
- name: call/streamed
  preset: llama.cpp
  outcome: waiting
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true},"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798517051,"id":"chatcmpl-tnS9YA73ibfMeZVckosdhCCqeQqveFIA","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"id":"EX2BOW6lnWciMuZO7YeXswrNVsrfYu0r","type":"function","function":{"name":"weather","arguments":"{"}}]}}],"created":1798517051,"id":"chatcmpl-tnS9YA73ibfMeZVckosdhCCqeQqveFIA","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\"city\":"}}]}}],"created":1798517051,"id":"chatcmpl-tnS9YA73ibfMeZVckosdhCCqeQqveFIA","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":" \"Par"}}]}}],"created":1798517051,"id":"chatcmpl-tnS9YA73ibfMeZVckosdhCCqeQqveFIA","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"is\"}"}}]}}],"created":1798517051,"id":"chatcmpl-tnS9YA73ibfMeZVckosdhCCqeQqveFIA","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":"tool_calls","index":0,"delta":{}}],"created":1798517051,"id":"chatcmpl-tnS9YA73ibfMeZVckosdhCCqeQqveFIA","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[],"created":1798517051,"id":"chatcmpl-tnS9YA73ibfMeZVckosdhCCqeQqveFIA","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk","usage":{"completion_tokens":10,"prompt_tokens":229,"total_tokens":239,"prompt_tokens_details":{"cached_tokens":228}},"timings":{"cache_n":228,"prompt_n":1,"prompt_ms":0.987,"prompt_per_token_ms":0.987,"prompt_per_second":1013.1712259371834,"predicted_n":10,"predicted_ms":25.152,"predicted_per_token_ms":2.5152,"predicted_per_second":397.5826972010178}}
    
    data: [DONE]

- name: cap in a call/whole
  preset: llama.cpp
  outcome: failed budget_exceeded
  path: /v1/chat/completions
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"finish_reason":"length","index":0,"message":{"role":"assistant","content":"","tool_calls":[{"type":"function","function":{"name":"weather","arguments":"{\"city\": \"Par"},"id":"ol7wIy1vf3A2X1gXDQcSXs5p5NUeSIQY"}]}}],"created":1798517051,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion","usage":{"completion_tokens":6,"prompt_tokens":229,"total_tokens":235,"prompt_tokens_details":{"cached_tokens":228}},"id":"chatcmpl-FPR7QIMfDGSq6toh2Qv0YsprPfcIJuYA","timings":{"cache_n":228,"prompt_n":1,"prompt_ms":1.028,"prompt_per_token_ms":1.028,"prompt_per_second":972.7626459143969,"predicted_n":6,"predicted_ms":11.712,"predicted_per_token_ms":1.952,"predicted_per_second":512.295081967213}}'
- name: cap in a call/streamed
  preset: llama.cpp
  outcome: failed budget_exceeded
  path: /v1/chat/completions
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true},"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798517051,"id":"chatcmpl-twTMbFAMC9CuzW4Al3stocnDnO1IcDYW","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"id":"yUyfVkGKNHbqbqvoXdNX8blebWmVCxql","type":"function","function":{"name":"weather","arguments":"{"}}]}}],"created":1798517051,"id":"chatcmpl-twTMbFAMC9CuzW4Al3stocnDnO1IcDYW","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\"city\":"}}]}}],"created":1798517051,"id":"chatcmpl-twTMbFAMC9CuzW4Al3stocnDnO1IcDYW","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":" \"Par"}}]}}],"created":1798517051,"id":"chatcmpl-twTMbFAMC9CuzW4Al3stocnDnO1IcDYW","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":"length","index":0,"delta":{}}],"created":1798517051,"id":"chatcmpl-twTMbFAMC9CuzW4Al3stocnDnO1IcDYW","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[],"created":1798517051,"id":"chatcmpl-twTMbFAMC9CuzW4Al3stocnDnO1IcDYW","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk","usage":{"completion_tokens":6,"prompt_tokens":229,"total_tokens":235,"prompt_tokens_details":{"cached_tokens":228}},"timings":{"cache_n":228,"prompt_n":1,"prompt_ms":3.423,"prompt_per_token_ms":3.423,"prompt_per_second":292.141396435875,"predicted_n":6,"predicted_ms":9.137,"predicted_per_token_ms":1.5228333333333335,"predicted_per_second":656.6706796541534}}
    
    data: [DONE]

- name: killed/whole
  preset: llama.cpp
  outcome: failed provider_error
  edit: provider_error
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: killed/streamed
  preset: llama.cpp
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Count","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798517054,"id":"chatcmpl-6Y7AgyVL6ivAtCUfMjo4drXVdiSKWZoZ","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" w0."}}],"created":1798517054,"id":"chatcmpl-6Y7AgyVL6ivAtCUfMjo4drXVdiSKWZoZ","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" w1."}}],"created":1798517054,"id":"chatcmpl-6Y7AgyVL6ivAtCUfMjo4drXVdiSKWZoZ","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" w2."}}],"created":1798517054,"id":"chatcmpl-6Y7AgyVL6ivAtCUfMjo4drXVdiSKWZoZ","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" w3."}}],"created":1798517054,"id":"chatcmpl-6Y7AgyVL6ivAtCUfMjo4drXVdiSKWZoZ","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}

  broken: true
