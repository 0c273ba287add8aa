# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 500
  content_type: application/json
  body: |
    {"type":"error","error":{"type":"api_error","message":"llama runner process has terminated: signal arrived during cgo execution"},"request_id":"req_7cb89d5875f342cb2ea50004"}
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true}'
  status: 500
  content_type: application/json
  body: |
    {"type":"error","error":{"type":"api_error","message":"llama runner process has terminated: signal arrived during cgo execution"},"request_id":"req_5c3abe4fc71549e87de59f9f"}
- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/messages
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":false}'
  status: 500
  content_type: application/json
  body: |
    {"type":"error","error":{"type":"api_error","message":"llama runner process has terminated: signal arrived during cgo execution"},"request_id":"req_7da6c598180f5b494087dc6c"}
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /v1/messages
  request: '{"max_tokens":3,"messages":[{"content":"Hi","role":"user"}],"model":"tiny","stream":true}'
  status: 500
  content_type: application/json
  body: |
    {"type":"error","error":{"type":"api_error","message":"llama runner process has terminated: signal arrived during cgo execution"},"request_id":"req_15a25c9e58e76d1750e78ee8"}
- name: overflow/whole
  preset: ollama
  outcome: failed context_window_exceeded
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":false,"truncate":false}'
  status: 500
  content_type: application/json
  body: |
    {"type":"error","error":{"type":"api_error","message":"llama runner process has terminated: signal arrived during cgo execution"},"request_id":"req_b6c3dd24d26436ce8e8d3f1c"}
- name: overflow/streamed
  preset: ollama
  outcome: failed context_window_exceeded
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","stream":true,"truncate":false}'
  status: 500
  content_type: application/json
  body: |
    {"type":"error","error":{"type":"api_error","message":"llama runner process has terminated: signal arrived during cgo execution"},"request_id":"req_8eafd74b9b21030eeb92a942"}
- name: call/whole
  preset: ollama
  outcome: waiting
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 500
  content_type: application/json
  body: |
    {"type":"error","error":{"type":"api_error","message":"llama runner process has terminated: signal arrived during cgo execution"},"request_id":"req_04690218e714bc2810b4e7e7"}
- name: call/streamed
  preset: ollama
  outcome: waiting
  path: /v1/messages
  request: '{"max_tokens":300,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 500
  content_type: application/json
  body: |
    {"type":"error","error":{"type":"api_error","message":"llama runner process has terminated: signal arrived during cgo execution"},"request_id":"req_2ebf180904708d9c9665a17a"}
- name: cap in a call/whole
  preset: ollama
  outcome: failed budget_exceeded
  path: /v1/messages
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":false,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: cap in a call/streamed
  preset: ollama
  outcome: failed budget_exceeded
  path: /v1/messages
  request: '{"max_tokens":6,"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","stream":true,"tools":[{"input_schema":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"name":"weather"}]}'
  status: 500
  content_type: application/json
  body: |
    {"type":"error","error":{"type":"api_error","message":"llama runner process has terminated: signal arrived during cgo execution"},"request_id":"req_4553b4f4fcf1ab37e98b4301"}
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
