# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Hi","stream":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"cmpl-837","object":"text_completion","created":1798517061,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"text":"Once upon a time there lived a fox.","index":0,"finish_reason":"stop"}],"usage":{"prompt_tokens":21,"completion_tokens":7,"total_tokens":28}}
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Hi","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"cmpl-252","object":"text_completion","created":1798517061,"choices":[{"text":"Once","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-252","object":"text_completion","created":1798517061,"choices":[{"text":" upon","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-252","object":"text_completion","created":1798517061,"choices":[{"text":" a time","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-252","object":"text_completion","created":1798517061,"choices":[{"text":" there","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-252","object":"text_completion","created":1798517061,"choices":[{"text":" lived","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-252","object":"text_completion","created":1798517061,"choices":[{"text":" a fox.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-252","object":"text_completion","created":1798517061,"choices":[{"text":"","index":0,"finish_reason":"stop"}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-252","object":"text_completion","created":1798517061,"choices":[],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":21,"completion_tokens":7,"total_tokens":28}}
    
    data: [DONE]

- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/completions
  request: '{"max_tokens":3,"model":"tiny","prompt":"Hi","stream":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"cmpl-576","object":"text_completion","created":1798517061,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"text":"Once upon a time","index":0,"finish_reason":"length"}],"usage":{"prompt_tokens":21,"completion_tokens":3,"total_tokens":24}}
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/completions
  request: '{"max_tokens":3,"model":"tiny","prompt":"Hi","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"cmpl-149","object":"text_completion","created":1798517061,"choices":[{"text":"Once","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-149","object":"text_completion","created":1798517061,"choices":[{"text":" upon","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-149","object":"text_completion","created":1798517061,"choices":[{"text":" a time","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-149","object":"text_completion","created":1798517061,"choices":[{"text":"","index":0,"finish_reason":"length"}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-149","object":"text_completion","created":1798517061,"choices":[],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":21,"completion_tokens":3,"total_tokens":24}}
    
    data: [DONE]

- name: overflow/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":false,"truncate":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"cmpl-826","object":"text_completion","created":1798517062,"model":"tiny","system_fingerprint":"fp_ollama","choices":[{"text":"Once upon a time there lived a fox.","index":0,"finish_reason":"stop"}],"usage":{"prompt_tokens":512,"completion_tokens":7,"total_tokens":519}}
- name: overflow/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":true,"stream_options":{"include_usage":true},"truncate":false}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"cmpl-618","object":"text_completion","created":1798517062,"choices":[{"text":"Once","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-618","object":"text_completion","created":1798517062,"choices":[{"text":" upon","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-618","object":"text_completion","created":1798517062,"choices":[{"text":" a time","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-618","object":"text_completion","created":1798517062,"choices":[{"text":" there","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-618","object":"text_completion","created":1798517062,"choices":[{"text":" lived","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-618","object":"text_completion","created":1798517062,"choices":[{"text":" a fox.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-618","object":"text_completion","created":1798517062,"choices":[{"text":"","index":0,"finish_reason":"stop"}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-618","object":"text_completion","created":1798517062,"choices":[],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":512,"completion_tokens":7,"total_tokens":519}}
    
    data: [DONE]

- name: killed/whole
  preset: ollama
  outcome: failed provider_error
  edit: provider_error
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Count","stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: runner killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Count","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"cmpl-567","object":"text_completion","created":1798517064,"choices":[{"text":" w0.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-567","object":"text_completion","created":1798517064,"choices":[{"text":" w1.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-567","object":"text_completion","created":1798517064,"choices":[{"text":" w2.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-567","object":"text_completion","created":1798517064,"choices":[{"text":" w3.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-567","object":"text_completion","created":1798517064,"choices":[{"text":"","index":0,"finish_reason":null}],"model":"","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}

- name: killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Count","stream":true,"stream_options":{"include_usage":true}}'
  status: 200
  content_type: text/event-stream
  body: |+
    data: {"id":"cmpl-617","object":"text_completion","created":1798517066,"choices":[{"text":" w0.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-617","object":"text_completion","created":1798517066,"choices":[{"text":" w1.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-617","object":"text_completion","created":1798517066,"choices":[{"text":" w2.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}
    
    data: {"id":"cmpl-617","object":"text_completion","created":1798517066,"choices":[{"text":" w3.","index":0,"finish_reason":null}],"model":"tiny","system_fingerprint":"fp_ollama","usage":{"prompt_tokens":0,"completion_tokens":0,"total_tokens":0}}

  broken: true
