# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Hi","stream":false}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"Hi","stream":true,"stream_options":{"include_usage":true}}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/completions
  request: '{"max_tokens":3,"model":"tiny","prompt":"Hi","stream":false}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/completions
  request: '{"max_tokens":3,"model":"tiny","prompt":"Hi","stream":true,"stream_options":{"include_usage":true}}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: overflow/whole
  preset: ollama
  outcome: failed context_window_exceeded
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":false,"truncate":false}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: overflow/streamed
  preset: ollama
  outcome: failed context_window_exceeded
  path: /v1/completions
  request: '{"max_tokens":300,"model":"tiny","prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":true,"stream_options":{"include_usage":true},"truncate":false}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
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
