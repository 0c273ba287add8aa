# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"finish_reason":"stop","index":0,"message":{"role":"assistant","content":"Once upon a time there lived a fox."}}],"created":1798502438,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion","usage":{"completion_tokens":7,"prompt_tokens":21,"total_tokens":28,"prompt_tokens_details":{"cached_tokens":0}},"id":"chatcmpl-waOKutt809BXeW8QlJOTgMAo0tMg4yIU","timings":{"cache_n":0,"prompt_n":21,"prompt_ms":2.347,"prompt_per_token_ms":0.11176190476190476,"prompt_per_second":8947.592671495526,"predicted_n":7,"predicted_ms":1.608,"predicted_per_token_ms":0.22971428571428573,"predicted_per_second":4353.233830845771}}'
- name: stop/streamed
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798502438,"id":"chatcmpl-fST5LjdY0SVVOnKBtVc1aUUYyadVWwD1","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"Once"}}],"created":1798502438,"id":"chatcmpl-fST5LjdY0SVVOnKBtVc1aUUYyadVWwD1","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" upon"}}],"created":1798502438,"id":"chatcmpl-fST5LjdY0SVVOnKBtVc1aUUYyadVWwD1","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" a time"}}],"created":1798502438,"id":"chatcmpl-fST5LjdY0SVVOnKBtVc1aUUYyadVWwD1","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" there"}}],"created":1798502438,"id":"chatcmpl-fST5LjdY0SVVOnKBtVc1aUUYyadVWwD1","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" lived"}}],"created":1798502438,"id":"chatcmpl-fST5LjdY0SVVOnKBtVc1aUUYyadVWwD1","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" a fox."}}],"created":1798502438,"id":"chatcmpl-fST5LjdY0SVVOnKBtVc1aUUYyadVWwD1","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":"stop","index":0,"delta":{}}],"created":1798502438,"id":"chatcmpl-fST5LjdY0SVVOnKBtVc1aUUYyadVWwD1","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[],"created":1798502438,"id":"chatcmpl-fST5LjdY0SVVOnKBtVc1aUUYyadVWwD1","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk","usage":{"completion_tokens":7,"prompt_tokens":21,"total_tokens":28,"prompt_tokens_details":{"cached_tokens":20}},"timings":{"cache_n":20,"prompt_n":1,"prompt_ms":0.443,"prompt_per_token_ms":0.443,"prompt_per_second":2257.3363431151242,"predicted_n":7,"predicted_ms":1.596,"predicted_per_token_ms":0.228,"predicted_per_second":4385.964912280701}}
    
    data: [DONE]

- name: cap in text/whole
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/chat/completions
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"finish_reason":"length","index":0,"message":{"role":"assistant","content":"Once upon a time"}}],"created":1798502438,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion","usage":{"completion_tokens":3,"prompt_tokens":21,"total_tokens":24,"prompt_tokens_details":{"cached_tokens":20}},"id":"chatcmpl-zTOpRFxO82B4RbILqp3YpKlfaC4t532o","timings":{"cache_n":20,"prompt_n":1,"prompt_ms":0.441,"prompt_per_token_ms":0.441,"prompt_per_second":2267.573696145125,"predicted_n":3,"predicted_ms":0.268,"predicted_per_token_ms":0.08933333333333333,"predicted_per_second":11194.029850746268}}'
- name: cap in text/streamed
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/chat/completions
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798502438,"id":"chatcmpl-Du0sZYaRYlELwH4jjfbsDcEWDJRbobEN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"Once"}}],"created":1798502438,"id":"chatcmpl-Du0sZYaRYlELwH4jjfbsDcEWDJRbobEN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" upon"}}],"created":1798502438,"id":"chatcmpl-Du0sZYaRYlELwH4jjfbsDcEWDJRbobEN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" a time"}}],"created":1798502438,"id":"chatcmpl-Du0sZYaRYlELwH4jjfbsDcEWDJRbobEN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":"length","index":0,"delta":{}}],"created":1798502438,"id":"chatcmpl-Du0sZYaRYlELwH4jjfbsDcEWDJRbobEN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[],"created":1798502438,"id":"chatcmpl-Du0sZYaRYlELwH4jjfbsDcEWDJRbobEN","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk","usage":{"completion_tokens":3,"prompt_tokens":21,"total_tokens":24,"prompt_tokens_details":{"cached_tokens":20}},"timings":{"cache_n":20,"prompt_n":1,"prompt_ms":0.451,"prompt_per_token_ms":0.451,"prompt_per_second":2217.294900221729,"predicted_n":3,"predicted_ms":0.605,"predicted_per_token_ms":0.20166666666666666,"predicted_per_second":4958.677685950413}}
    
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
  body: '{"choices":[{"finish_reason":"tool_calls","index":0,"message":{"role":"assistant","content":"","tool_calls":[{"type":"function","function":{"name":"weather","arguments":"{\"city\": \"Paris\"}"},"id":"LpMDhDI0nfVeXkX8IgQV3bhCRDBiuAgE"}]}}],"created":1798502438,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion","usage":{"completion_tokens":10,"prompt_tokens":229,"total_tokens":239,"prompt_tokens_details":{"cached_tokens":0}},"id":"chatcmpl-22VatwTLOMT6TlrOUC8leU219NGk5fZ3","timings":{"cache_n":0,"prompt_n":229,"prompt_ms":72.139,"prompt_per_token_ms":0.3150174672489083,"prompt_per_second":3174.427147590069,"predicted_n":10,"predicted_ms":4.541,"predicted_per_token_ms":0.45410000000000006,"predicted_per_second":2202.1581149526532}}'
- name: call/streamed
  preset: llama.cpp
  outcome: waiting
  path: /v1/chat/completions
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true},"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798502438,"id":"chatcmpl-bfIEp1mY6OzdtSPrO2jixlyXOoqdzhhM","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"id":"tOb715IENAMb1ssxQysBgnKu7DFZxSCe","type":"function","function":{"name":"weather","arguments":"{"}}]}}],"created":1798502438,"id":"chatcmpl-bfIEp1mY6OzdtSPrO2jixlyXOoqdzhhM","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\"city\":"}}]}}],"created":1798502438,"id":"chatcmpl-bfIEp1mY6OzdtSPrO2jixlyXOoqdzhhM","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":" \"Par"}}]}}],"created":1798502438,"id":"chatcmpl-bfIEp1mY6OzdtSPrO2jixlyXOoqdzhhM","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"is\"}"}}]}}],"created":1798502438,"id":"chatcmpl-bfIEp1mY6OzdtSPrO2jixlyXOoqdzhhM","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":"tool_calls","index":0,"delta":{}}],"created":1798502438,"id":"chatcmpl-bfIEp1mY6OzdtSPrO2jixlyXOoqdzhhM","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[],"created":1798502438,"id":"chatcmpl-bfIEp1mY6OzdtSPrO2jixlyXOoqdzhhM","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk","usage":{"completion_tokens":10,"prompt_tokens":229,"total_tokens":239,"prompt_tokens_details":{"cached_tokens":228}},"timings":{"cache_n":228,"prompt_n":1,"prompt_ms":1.036,"prompt_per_token_ms":1.036,"prompt_per_second":965.2509652509652,"predicted_n":10,"predicted_ms":5.775,"predicted_per_token_ms":0.5775,"predicted_per_second":1731.6017316017314}}
    
    data: [DONE]

- name: cap in a call/whole
  preset: llama.cpp
  outcome: failed budget_exceeded
  path: /v1/chat/completions
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"finish_reason":"length","index":0,"message":{"role":"assistant","content":"","tool_calls":[{"type":"function","function":{"name":"weather","arguments":"{\"city\": \"Par"},"id":"cAdqoGopmRZqonDKWKHwvaI83QHEVDgX"}]}}],"created":1798502439,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion","usage":{"completion_tokens":6,"prompt_tokens":229,"total_tokens":235,"prompt_tokens_details":{"cached_tokens":228}},"id":"chatcmpl-LqTS5ZXlG41ikpWKZShI9sjmtvCeByae","timings":{"cache_n":228,"prompt_n":1,"prompt_ms":0.965,"prompt_per_token_ms":0.965,"prompt_per_second":1036.2694300518135,"predicted_n":6,"predicted_ms":2.488,"predicted_per_token_ms":0.4146666666666667,"predicted_per_second":2411.575562700965}}'
- name: cap in a call/streamed
  preset: llama.cpp
  outcome: failed budget_exceeded
  path: /v1/chat/completions
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"stream_options":{"include_usage":true},"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798502439,"id":"chatcmpl-IJsAWRVb96PicW3q6hgYPzhoLrR0PY3R","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"id":"BLAH40CSAdNyOtOTBn5F99UUlV1hfRDO","type":"function","function":{"name":"weather","arguments":"{"}}]}}],"created":1798502439,"id":"chatcmpl-IJsAWRVb96PicW3q6hgYPzhoLrR0PY3R","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\"city\":"}}]}}],"created":1798502439,"id":"chatcmpl-IJsAWRVb96PicW3q6hgYPzhoLrR0PY3R","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":" \"Par"}}]}}],"created":1798502439,"id":"chatcmpl-IJsAWRVb96PicW3q6hgYPzhoLrR0PY3R","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":"length","index":0,"delta":{}}],"created":1798502439,"id":"chatcmpl-IJsAWRVb96PicW3q6hgYPzhoLrR0PY3R","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[],"created":1798502439,"id":"chatcmpl-IJsAWRVb96PicW3q6hgYPzhoLrR0PY3R","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk","usage":{"completion_tokens":6,"prompt_tokens":229,"total_tokens":235,"prompt_tokens_details":{"cached_tokens":228}},"timings":{"cache_n":228,"prompt_n":1,"prompt_ms":1.16,"prompt_per_token_ms":1.16,"prompt_per_second":862.0689655172414,"predicted_n":6,"predicted_ms":4.512,"predicted_per_token_ms":0.7519999999999999,"predicted_per_second":1329.7872340425533}}
    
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
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1798502440,"id":"chatcmpl-yGUdLk7ZtJ1jUViltQrqV0B2mRfO9CQY","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" w0."}}],"created":1798502440,"id":"chatcmpl-yGUdLk7ZtJ1jUViltQrqV0B2mRfO9CQY","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" w1."}}],"created":1798502440,"id":"chatcmpl-yGUdLk7ZtJ1jUViltQrqV0B2mRfO9CQY","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}
    
    data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" w2."}}],"created":1798502440,"id":"chatcmpl-yGUdLk7ZtJ1jUViltQrqV0B2mRfO9CQY","model":"tiny","system_fingerprint":"b1-3c585b3","object":"chat.completion.chunk"}

  broken: true
