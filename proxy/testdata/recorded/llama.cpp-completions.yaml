# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Hi","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"text":"Once upon a time there lived a fox.","index":0,"logprobs":null,"finish_reason":"stop"}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","usage":{"completion_tokens":7,"prompt_tokens":2,"total_tokens":9,"prompt_tokens_details":{"cached_tokens":0}},"id":"chatcmpl-JxMOMUEZCvaEH6if6I2XjJeDzajiQ6d3","timings":{"cache_n":0,"prompt_n":2,"prompt_ms":1.033,"prompt_per_token_ms":0.5165,"prompt_per_second":1936.1084220716361,"predicted_n":7,"predicted_ms":1.411,"predicted_per_token_ms":0.20157142857142857,"predicted_per_second":4961.020552799433}}'
- name: stop/streamed
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Hi","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"text":"Once","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1IgWcThOeeGaX5PVCVq8C94JCHY2GE01"}
    
    data: {"choices":[{"text":" upon","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1IgWcThOeeGaX5PVCVq8C94JCHY2GE01"}
    
    data: {"choices":[{"text":" a time","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1IgWcThOeeGaX5PVCVq8C94JCHY2GE01"}
    
    data: {"choices":[{"text":" there","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1IgWcThOeeGaX5PVCVq8C94JCHY2GE01"}
    
    data: {"choices":[{"text":" lived","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1IgWcThOeeGaX5PVCVq8C94JCHY2GE01"}
    
    data: {"choices":[{"text":" a fox.","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1IgWcThOeeGaX5PVCVq8C94JCHY2GE01"}
    
    data: {"choices":[{"text":"","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-1IgWcThOeeGaX5PVCVq8C94JCHY2GE01"}
    
    data: {"choices":[{"text":"","index":0,"logprobs":null,"finish_reason":"stop"}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","usage":{"completion_tokens":7,"prompt_tokens":2,"total_tokens":9,"prompt_tokens_details":{"cached_tokens":1}},"id":"chatcmpl-1IgWcThOeeGaX5PVCVq8C94JCHY2GE01","timings":{"cache_n":1,"prompt_n":1,"prompt_ms":0.621,"prompt_per_token_ms":0.621,"prompt_per_second":1610.3059581320451,"predicted_n":7,"predicted_ms":2.19,"predicted_per_token_ms":0.31285714285714283,"predicted_per_second":3196.3470319634703}}
    
    data: [DONE]

- name: cap in text/whole
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/completions
  request: '{"max_tokens":3,"model":"tiny","prompt":"Hi","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"choices":[{"text":"Once upon a time","index":0,"logprobs":null,"finish_reason":"length"}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","usage":{"completion_tokens":3,"prompt_tokens":2,"total_tokens":5,"prompt_tokens_details":{"cached_tokens":1}},"id":"chatcmpl-VyddwyCrmPMyREvkCfXXUqrhvbry4lCA","timings":{"cache_n":1,"prompt_n":1,"prompt_ms":0.393,"prompt_per_token_ms":0.393,"prompt_per_second":2544.529262086514,"predicted_n":3,"predicted_ms":0.263,"predicted_per_token_ms":0.08766666666666667,"predicted_per_second":11406.84410646388}}'
- name: cap in text/streamed
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/completions
  request: '{"max_tokens":3,"model":"tiny","prompt":"Hi","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"choices":[{"text":"Once","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-dYtzhvk5gdizzC5nqQ8ZC4mkOoRQhmG7"}
    
    data: {"choices":[{"text":" upon","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-dYtzhvk5gdizzC5nqQ8ZC4mkOoRQhmG7"}
    
    data: {"choices":[{"text":" a time","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-dYtzhvk5gdizzC5nqQ8ZC4mkOoRQhmG7"}
    
    data: {"choices":[{"text":"","index":0,"logprobs":null,"finish_reason":"length"}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","usage":{"completion_tokens":3,"prompt_tokens":2,"total_tokens":5,"prompt_tokens_details":{"cached_tokens":1}},"id":"chatcmpl-dYtzhvk5gdizzC5nqQ8ZC4mkOoRQhmG7","timings":{"cache_n":1,"prompt_n":1,"prompt_ms":0.158,"prompt_per_token_ms":0.158,"prompt_per_second":6329.113924050633,"predicted_n":3,"predicted_ms":0.195,"predicted_per_token_ms":0.065,"predicted_per_second":15384.615384615383}}
    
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
    data: {"choices":[{"text":" w0.","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-9MEn8C7kx8SJA0jmu7MIXRlERzNbdbaO"}
    
    data: {"choices":[{"text":" w1.","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-9MEn8C7kx8SJA0jmu7MIXRlERzNbdbaO"}
    
    data: {"choices":[{"text":" w2.","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-9MEn8C7kx8SJA0jmu7MIXRlERzNbdbaO"}
    
    data: {"choices":[{"text":" w3.","index":0,"logprobs":null,"finish_reason":null}],"created":1798502442,"model":"tiny","system_fingerprint":"b1-3c585b3","object":"text_completion","id":"chatcmpl-9MEn8C7kx8SJA0jmu7MIXRlERzNbdbaO"}

  broken: true
