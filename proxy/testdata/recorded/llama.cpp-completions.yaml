# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Hi","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"text":"Once upon a time there lived a fox.","index":0,"logprobs":null,"finish_reason":"stop"}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","usage":{"completion_tokens":7,"prompt_tokens":2,"total_tokens":9,"prompt_tokens_details":{"cached_tokens":0}},"id":"chatcmpl-eA113Ckawf0Virz4WkzkutsbfURpiAAe","timings":{"cache_n":0,"prompt_n":2,"prompt_ms":0.667,"prompt_per_token_ms":0.3335,"prompt_per_second":2998.5007496251874,"predicted_n":7,"predicted_ms":3.069,"predicted_per_token_ms":0.43842857142857145,"predicted_per_second":2280.8732486151844}}'
- name: stop/streamed
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Hi","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"text":"Once","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1a6A2HaHYX7A1gmQQgkI1tC05oxOE79R"}
    
    data: {"choices":[{"text":" upon","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1a6A2HaHYX7A1gmQQgkI1tC05oxOE79R"}
    
    data: {"choices":[{"text":" a time","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1a6A2HaHYX7A1gmQQgkI1tC05oxOE79R"}
    
    data: {"choices":[{"text":" there","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1a6A2HaHYX7A1gmQQgkI1tC05oxOE79R"}
    
    data: {"choices":[{"text":" lived","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1a6A2HaHYX7A1gmQQgkI1tC05oxOE79R"}
    
    data: {"choices":[{"text":" a fox.","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1a6A2HaHYX7A1gmQQgkI1tC05oxOE79R"}
    
    data: {"choices":[{"text":"","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1a6A2HaHYX7A1gmQQgkI1tC05oxOE79R"}
    
    data: {"choices":[{"text":"","index":0,"logprobs":null,"finish_reason":"stop"}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","usage":{"completion_tokens":7,"prompt_tokens":2,"total_tokens":9,"prompt_tokens_details":{"cached_tokens":1}},"id":"chatcmpl-1a6A2HaHYX7A1gmQQgkI1tC05oxOE79R","timings":{"cache_n":1,"prompt_n":1,"prompt_ms":0.344,"prompt_per_token_ms":0.344,"prompt_per_second":2906.9767441860467,"predicted_n":7,"predicted_ms":4.723,"predicted_per_token_ms":0.6747142857142857,"predicted_per_second":1482.108829134025}}
    
    data: [DONE]

- name: cap in text/whole
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/completions
  request: '{"max_tokens":3,"model":"tiny","prompt":"Hi","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"text":"Once upon a time","index":0,"logprobs":null,"finish_reason":"length"}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","usage":{"completion_tokens":3,"prompt_tokens":2,"total_tokens":5,"prompt_tokens_details":{"cached_tokens":1}},"id":"chatcmpl-OB7u0UosqMPmYS5mZQwqg9MkXnTfqpdk","timings":{"cache_n":1,"prompt_n":1,"prompt_ms":0.319,"prompt_per_token_ms":0.319,"prompt_per_second":3134.796238244514,"predicted_n":3,"predicted_ms":0.324,"predicted_per_token_ms":0.108,"predicted_per_second":9259.25925925926}}'
- name: cap in text/streamed
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/completions
  request: '{"max_tokens":3,"model":"tiny","prompt":"Hi","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"text":"Once","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-M7rWZlJAc39pOf9OH30AYTcz5CacSdsN"}
    
    data: {"choices":[{"text":" upon","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-M7rWZlJAc39pOf9OH30AYTcz5CacSdsN"}
    
    data: {"choices":[{"text":" a time","index":0,"logprobs":null,"finish_reason":null}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-M7rWZlJAc39pOf9OH30AYTcz5CacSdsN"}
    
    data: {"choices":[{"text":"","index":0,"logprobs":null,"finish_reason":"length"}],"created":1798517056,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","usage":{"completion_tokens":3,"prompt_tokens":2,"total_tokens":5,"prompt_tokens_details":{"cached_tokens":1}},"id":"chatcmpl-M7rWZlJAc39pOf9OH30AYTcz5CacSdsN","timings":{"cache_n":1,"prompt_n":1,"prompt_ms":0.413,"prompt_per_token_ms":0.413,"prompt_per_second":2421.3075060532688,"predicted_n":3,"predicted_ms":0.332,"predicted_per_token_ms":0.11066666666666668,"predicted_per_second":9036.144578313253}}
    
    data: [DONE]

- name: overflow/whole
  preset: llama.cpp
  outcome: failed context_window_exceeded
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":false,"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":{"code":400,"message":"request (513 tokens) exceeds the available context size (512 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":513,"n_ctx":512}}'
- name: overflow/streamed
  preset: llama.cpp
  outcome: failed context_window_exceeded
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":true,"stream_options":{"include_usage":true},"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":{"code":400,"message":"request (513 tokens) exceeds the available context size (512 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":513,"n_ctx":512}}'
- name: killed/whole
  preset: llama.cpp
  outcome: failed provider_error
  edit: provider_error
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Count","stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: killed/streamed
  preset: llama.cpp
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Count","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"text":" w0.","index":0,"logprobs":null,"finish_reason":null}],"created":1798517057,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-XxRWWqiP9O40K0GQED1z3bqvVj0POxS1"}
    
    data: {"choices":[{"text":" w1.","index":0,"logprobs":null,"finish_reason":null}],"created":1798517057,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-XxRWWqiP9O40K0GQED1z3bqvVj0POxS1"}
    
    data: {"choices":[{"text":" w2.","index":0,"logprobs":null,"finish_reason":null}],"created":1798517057,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-XxRWWqiP9O40K0GQED1z3bqvVj0POxS1"}

  broken: true
