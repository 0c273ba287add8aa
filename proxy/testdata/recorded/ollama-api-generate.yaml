# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"Hi","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"model":"tiny","created_at":"2026-12-29T04:04:47.868992751Z","response":"Once upon a time there lived a fox.","done":true,"done_reason":"stop","context":[257,117,115,101,114,10,72,105,258,10,257,97,115,115,105,115,116,97,110,116,10,259,260,261,262,263,264],"total_duration":5186313,"load_duration":2077805,"prompt_eval_count":21,"prompt_eval_duration":221549,"eval_count":7,"eval_duration":352274}'
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"Hi","stream":true}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:47.876170953Z","response":"Once","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:47.876179495Z","response":" upon","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:47.876268598Z","response":" a time","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:47.876272614Z","response":" there","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:47.876302588Z","response":" lived","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:47.876306764Z","response":" a fox.","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:47.876334445Z","response":"","done":true,"done_reason":"stop","context":[257,117,115,101,114,10,72,105,258,10,257,97,115,115,105,115,116,97,110,116,10,259,260,261,262,263,264],"total_duration":4606332,"load_duration":1958960,"prompt_eval_count":21,"prompt_eval_duration":224483,"eval_count":7,"eval_duration":461335}
- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":3},"prompt":"Hi","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"model":"tiny","created_at":"2026-12-29T04:04:47.883153364Z","response":"Once upon a time","done":true,"done_reason":"length","context":[257,117,115,101,114,10,72,105,258,10,257,97,115,115,105,115,116,97,110,116,10,259,260,261],"total_duration":4148718,"load_duration":2780926,"prompt_eval_count":21,"prompt_eval_duration":192055,"eval_count":3,"eval_duration":184814}'
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":3},"prompt":"Hi","stream":true}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:47.892517361Z","response":"Once","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:47.89288664Z","response":" upon","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:47.892984816Z","response":" a time","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:47.893157843Z","response":"","done":true,"done_reason":"length","context":[257,117,115,101,114,10,72,105,258,10,257,97,115,115,105,115,116,97,110,116,10,259,260,261],"total_duration":6091863,"load_duration":2927007,"prompt_eval_count":21,"prompt_eval_duration":227668,"eval_count":3,"eval_duration":140327}
- name: overflow/whole
  preset: ollama
  outcome: failed context_window_exceeded
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":false,"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":"the input length exceeds the context length"}'
- name: overflow/streamed
  preset: ollama
  outcome: failed context_window_exceeded
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","stream":true,"truncate":false}'
  status: 400
  content_type: application/json
  body: '{"error":"the input length exceeds the context length"}'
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
- name: runner killed/streamed
  preset: ollama
  outcome: failed provider_error
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"Count","stream":true}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:49.638552892Z","response":" w0.","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:49.641684333Z","response":" w1.","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:49.650169466Z","response":" w2.","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:49.658398759Z","response":" w3.","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:49.66033865Z","response":" w4.","done":false}
    {"error":"an error was encountered while running the model: unexpected EOF"}
- name: killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /api/generate
  request: '{"model":"tiny","options":{"num_predict":300},"prompt":"Count","stream":true}'
  status: 200
  content_type: application/x-ndjson
  body: |
    {"model":"tiny","created_at":"2026-12-29T04:04:51.993644378Z","response":" w0.","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:51.998159724Z","response":" w1.","done":false}
    {"model":"tiny","created_at":"2026-12-29T04:04:52.006798946Z","response":" w2.","done":false}
  broken: true
