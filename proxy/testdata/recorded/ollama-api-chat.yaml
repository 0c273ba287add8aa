# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /api/chat
  request: '{"messages":[{"content":"Hi","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"model":"tiny","created_at":"2026-12-29T04:04:41.717392575Z","message":{"role":"assistant","content":"Once upon a time there lived a fox."},"done":true,"done_reason":"stop","total_duration":12019082,"load_duration":2561945,"prompt_eval_count":21,"prompt_eval_duration":931544,"eval_count":7,"eval_duration":6610768}'
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /api/chat
  request: '{"messages":[{"content":"Hi","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":true}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:41.727852171Z","message":{"role":"assistant","content":"Once"},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.727862566Z","message":{"role":"assistant","content":" upon"},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.72821523Z","message":{"role":"assistant","content":" a time"},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.728222201Z","message":{"role":"assistant","content":" there"},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.728266335Z","message":{"role":"assistant","content":" lived"},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.728745727Z","message":{"role":"assistant","content":" a fox."},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.729207283Z","message":{"role":"assistant","content":""},"done":true,"done_reason":"stop","total_duration":7651355,"load_duration":3793675,"prompt_eval_count":21,"prompt_eval_duration":217352,"eval_count":7,"eval_duration":624508}
- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/chat
  request: '{"messages":[{"content":"Hi","role":"user"}],"model":"tiny","options":{"num_predict":3},"stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"model":"tiny","created_at":"2026-12-29T04:04:41.735523655Z","message":{"role":"assistant","content":"Once upon a time"},"done":true,"done_reason":"length","total_duration":3715478,"load_duration":1716078,"prompt_eval_count":21,"prompt_eval_duration":208009,"eval_count":3,"eval_duration":221499}'
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/chat
  request: '{"messages":[{"content":"Hi","role":"user"}],"model":"tiny","options":{"num_predict":3},"stream":true}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:41.751249042Z","message":{"role":"assistant","content":"Once"},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.751261841Z","message":{"role":"assistant","content":" upon"},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.75136165Z","message":{"role":"assistant","content":" a time"},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.751367538Z","message":{"role":"assistant","content":""},"done":true,"done_reason":"length","total_duration":12547056,"load_duration":8345105,"prompt_eval_count":21,"prompt_eval_duration":476978,"eval_count":3,"eval_duration":634883}
- name: overflow/whole
  preset: ollama
  outcome: failed context_window_exceeded
  path: /api/chat
  request: '{"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":false,"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":"the input length exceeds the context length"}'
- name: overflow/streamed
  preset: ollama
  outcome: failed context_window_exceeded
  path: /api/chat
  request: '{"messages":[{"content":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":true,"truncate":false}'
  status: 400
  content_type: application/json
  body: '{"error":"the input length exceeds the context length"}'
- name: call/whole
  preset: ollama
  outcome: waiting
  path: /api/chat
  request: '{"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":false,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"model":"tiny","created_at":"2026-12-29T04:04:41.786800988Z","message":{"role":"assistant","content":"","tool_calls":[{"id":"call_0nba6nux","function":{"index":0,"name":"weather","arguments":{"city":"Paris"}}}]},"done":true,"done_reason":"stop","total_duration":3921855,"load_duration":1439839,"prompt_eval_count":138,"prompt_eval_duration":184284,"eval_count":10,"eval_duration":1040896}'
- name: call/streamed
  preset: ollama
  outcome: waiting
  path: /api/chat
  request: '{"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":true,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:41.794822663Z","message":{"role":"assistant","content":"","tool_calls":[{"id":"call_8eiortq1","function":{"index":0,"name":"weather","arguments":{"city":"Paris"}}}]},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:41.794851075Z","message":{"role":"assistant","content":""},"done":true,"done_reason":"stop","total_duration":6095754,"load_duration":3534149,"prompt_eval_count":138,"prompt_eval_duration":268899,"eval_count":10,"eval_duration":780269}
- name: cap in a call/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/chat
  request: '{"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","options":{"num_predict":6},"stream":false,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"model":"tiny","created_at":"2026-12-29T04:04:41.801429351Z","message":{"role":"assistant","content":""},"done":true,"done_reason":"length","total_duration":3675815,"load_duration":1487044,"prompt_eval_count":138,"prompt_eval_duration":227458,"eval_count":6,"eval_duration":558519}'
- name: cap in a call/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/chat
  request: '{"messages":[{"content":"What is the weather in Paris?","role":"user"}],"model":"tiny","options":{"num_predict":6},"stream":true,"tools":[{"function":{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}},"type":"function"}]}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:41.80878733Z","message":{"role":"assistant","content":""},"done":true,"done_reason":"length","total_duration":4785478,"load_duration":2182762,"prompt_eval_count":138,"prompt_eval_duration":262380,"eval_count":6,"eval_duration":501744}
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
- name: runner killed/streamed
  preset: ollama
  outcome: failed provider_error
  path: /api/chat
  request: '{"messages":[{"content":"Count","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":true}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:43.445903656Z","message":{"role":"assistant","content":" w0."},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:43.45121162Z","message":{"role":"assistant","content":" w1."},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:43.457787718Z","message":{"role":"assistant","content":" w2."},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:43.464184058Z","message":{"role":"assistant","content":" w3."},"done":false}
    {"error":"an error was encountered while running the model: unexpected EOF"}
- name: killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /api/chat
  request: '{"messages":[{"content":"Count","role":"user"}],"model":"tiny","options":{"num_predict":300},"stream":true}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:45.809317804Z","message":{"role":"assistant","content":" w0."},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:45.814845224Z","message":{"role":"assistant","content":" w1."},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:45.821025263Z","message":{"role":"assistant","content":" w2."},"done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:45.826374308Z","message":{"role":"assistant","content":" w3."},"done":false}
  broken: true
