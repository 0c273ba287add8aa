# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":300,"model":"tiny","stream":false}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":300,"model":"tiny","stream":true}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":3,"model":"tiny","stream":false}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":3,"model":"tiny","stream":true}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: overflow/whole
  preset: ollama
  outcome: failed context_window_exceeded
  path: /v1/responses
  request: '{"input":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","max_output_tokens":300,"model":"tiny","stream":false,"truncate":false}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: overflow/streamed
  preset: ollama
  outcome: failed context_window_exceeded
  path: /v1/responses
  request: '{"input":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","max_output_tokens":300,"model":"tiny","stream":true,"truncate":false}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: call/whole
  preset: ollama
  outcome: waiting
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":300,"model":"tiny","stream":false,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: call/streamed
  preset: ollama
  outcome: waiting
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":300,"model":"tiny","stream":true,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: cap in a call/whole
  preset: ollama
  outcome: failed budget_exceeded
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":6,"model":"tiny","stream":false,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: cap in a call/streamed
  preset: ollama
  outcome: failed budget_exceeded
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":6,"model":"tiny","stream":true,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 500
  content_type: application/json
  body: |
    {"error":{"message":"llama runner process has terminated: signal arrived during cgo execution","type":"api_error","param":null,"code":null}}
- name: killed/whole
  preset: ollama
  outcome: failed provider_error
  edit: provider_error
  path: /v1/responses
  request: '{"input":"Count","max_output_tokens":300,"model":"tiny","stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
