# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /api/chat
  request: '{"messages":[{"content":"Hi","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":false}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /api/chat
  request: '{"messages":[{"content":"Hi","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":true}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/chat
  request: '{"messages":[{"content":"Hi","role":"user"}],"model":"tiny","options":{"num_predict":3},"stream":false}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/chat
  request: '{"messages":[{"content":"Hi","role":"user"}],"model":"tiny","options":{"num_predict":3},"stream":true}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: overflow/whole
  preset: ollama
  outcome: failed context_window_exceeded
  path: /api/chat
  request: '{"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":false,"truncate":false}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: overflow/streamed
  preset: ollama
  outcome: failed context_window_exceeded
  path: /api/chat
  request: '{"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":true,"truncate":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: call/whole
  preset: ollama
  outcome: waiting
  path: /api/chat
  request: '{"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":false,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: call/streamed
  preset: ollama
  outcome: waiting
  path: /api/chat
  request: '{"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":true,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: cap in a call/whole
  preset: ollama
  outcome: failed budget_exceeded
  path: /api/chat
  request: '{"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","options":{"num_predict":6},"stream":false,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: cap in a call/streamed
  preset: ollama
  outcome: failed budget_exceeded
  path: /api/chat
  request: '{"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","options":{"num_predict":6},"stream":true,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 500
  content_type: application/json; charset=utf-8
  body: '{"error":"llama runner process has terminated: signal arrived during cgo execution"}'
- name: killed/whole
  preset: ollama
  outcome: failed provider_error
  edit: provider_error
  path: /api/chat
  request: '{"messages":[{"content":"Count","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
