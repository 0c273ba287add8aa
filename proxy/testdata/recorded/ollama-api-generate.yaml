# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"Hi","stream":false}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"Hi","stream":true}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":3},"prompt":"Hi","stream":false}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":3},"prompt":"Hi","stream":true}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: overflow/whole
  preset: ollama
  outcome: failed context_window_exceeded
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":false,"truncate":false}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: overflow/streamed
  preset: ollama
  outcome: failed context_window_exceeded
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":true,"truncate":false}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: killed/whole
  preset: ollama
  outcome: failed provider_error
  edit: provider_error
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"Count","stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
