# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":300,"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"completed_at":1798517059,"created_at":1798517059,"id":"resp_VBMqQjQhOKlufArI0fg7VhwWzWX48Pz9","model":"tiny","object":"response","output":[{"content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox."}],"id":"msg_ZoUjRCyS992PuHKhnA9JIkYwOJe05xzu","role":"assistant","status":"completed","type":"message"}],"status":"completed","usage":{"input_tokens":21,"output_tokens":7,"total_tokens":28,"input_tokens_details":{"cached_tokens":20}}}'
- name: stop/streamed
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":300,"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"type":"response.created","response":{"id":"resp_oZckcWmKz17wOVRupjpS0NbqTECxdxfG","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_oZckcWmKz17wOVRupjpS0NbqTECxdxfG","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","role":"assistant","status":"in_progress","type":"message"}}
    
    event: response.content_part.added
    data: {"type":"response.content_part.added","item_id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","part":{"type":"output_text","text":""}}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","delta":"Once"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","delta":" upon"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","delta":" a time"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","delta":" there"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","delta":" lived"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","delta":" a fox."}
    
    event: response.output_text.done
    data: {"type":"response.output_text.done","item_id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","text":"Once upon a time there lived a fox."}
    
    event: response.content_part.done
    data: {"type":"response.content_part.done","item_id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","part":{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox."}}
    
    event: response.output_item.done
    data: {"type":"response.output_item.done","item":{"type":"message","status":"completed","id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox."}],"role":"assistant"}}
    
    event: response.completed
    data: {"type":"response.completed","response":{"id":"resp_oZckcWmKz17wOVRupjpS0NbqTECxdxfG","object":"response","created_at":1798517059,"status":"completed","model":"tiny","output":[{"type":"message","status":"completed","id":"msg_3fZi6lKAoStCiCsoUYOXardpA8MKugkD","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox."}],"role":"assistant"}],"usage":{"input_tokens":21,"output_tokens":7,"total_tokens":28,"input_tokens_details":{"cached_tokens":20}}}}

- name: cap in text/whole
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  edit: '"reason":"max_output_tokens"'
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":3,"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"completed_at":1798517059,"created_at":1798517059,"id":"resp_5Q5JmFX7p59AVDLpeNTCXN3jO7Uy6go1","model":"tiny","object":"response","output":[{"content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time"}],"id":"msg_yOozD98bB1h9JgChSev7DP2NDNV5azck","role":"assistant","status":"completed","type":"message"}],"status":"completed","usage":{"input_tokens":21,"output_tokens":3,"total_tokens":24,"input_tokens_details":{"cached_tokens":20}}}'
- name: cap in text/streamed
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  edit: '"reason":"max_output_tokens"'
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":3,"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"type":"response.created","response":{"id":"resp_WXODL1KQc79eNTPPKFQXXISOmTLeFIQx","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_WXODL1KQc79eNTPPKFQXXISOmTLeFIQx","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_A0xEm4XIwolCWwGHZXmmDCiQD79TYEfN","role":"assistant","status":"in_progress","type":"message"}}
    
    event: response.content_part.added
    data: {"type":"response.content_part.added","item_id":"msg_A0xEm4XIwolCWwGHZXmmDCiQD79TYEfN","part":{"type":"output_text","text":""}}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_A0xEm4XIwolCWwGHZXmmDCiQD79TYEfN","delta":"Once"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_A0xEm4XIwolCWwGHZXmmDCiQD79TYEfN","delta":" upon"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_A0xEm4XIwolCWwGHZXmmDCiQD79TYEfN","delta":" a time"}
    
    event: response.output_text.done
    data: {"type":"response.output_text.done","item_id":"msg_A0xEm4XIwolCWwGHZXmmDCiQD79TYEfN","text":"Once upon a time"}
    
    event: response.content_part.done
    data: {"type":"response.content_part.done","item_id":"msg_A0xEm4XIwolCWwGHZXmmDCiQD79TYEfN","part":{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time"}}
    
    event: response.output_item.done
    data: {"type":"response.output_item.done","item":{"type":"message","status":"completed","id":"msg_A0xEm4XIwolCWwGHZXmmDCiQD79TYEfN","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time"}],"role":"assistant"}}
    
    event: response.completed
    data: {"type":"response.completed","response":{"id":"resp_WXODL1KQc79eNTPPKFQXXISOmTLeFIQx","object":"response","created_at":1798517059,"status":"completed","model":"tiny","output":[{"type":"message","status":"completed","id":"msg_A0xEm4XIwolCWwGHZXmmDCiQD79TYEfN","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time"}],"role":"assistant"}],"usage":{"input_tokens":21,"output_tokens":3,"total_tokens":24,"input_tokens_details":{"cached_tokens":20}}}}

- name: overflow/whole
  preset: llama.cpp
  outcome: failed context_window_exceeded
  path: /v1/responses
  request: '{"input":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","max_output_tokens":300,"model":"tiny","stream":false,"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":{"code":400,"message":"request (532 tokens) exceeds the available context size (512 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":532,"n_ctx":512}}'
- name: overflow/streamed
  preset: llama.cpp
  outcome: failed context_window_exceeded
  path: /v1/responses
  request: '{"input":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","max_output_tokens":300,"model":"tiny","stream":true,"truncate":false}'
  status: 400
  content_type: application/json; charset=utf-8
  body: '{"error":{"code":400,"message":"request (532 tokens) exceeds the available context size (512 tokens), try increasing it","type":"exceed_context_size_error","n_prompt_tokens":532,"n_ctx":512}}'
- name: call/whole
  preset: llama.cpp
  outcome: waiting
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":300,"model":"tiny","stream":false,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"completed_at":1798517059,"created_at":1798517059,"id":"resp_pJIiyRNiDZnZaNX4rkwjrl4XoqTGxNDU","model":"tiny","object":"response","output":[{"type":"function_call","status":"completed","arguments":"{\"city\": \"Paris\"}","call_id":"fc_722MzMX6Hqyp1LfCzeSvNCaDzRrySWRu","name":"weather"}],"status":"completed","usage":{"input_tokens":229,"output_tokens":10,"total_tokens":239,"input_tokens_details":{"cached_tokens":228}}}'
- name: call/streamed
  preset: llama.cpp
  outcome: waiting
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":300,"model":"tiny","stream":true,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"type":"response.created","response":{"id":"resp_cLzifVY54cZov4mj7v5UnTG3Ff5esSsq","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_cLzifVY54cZov4mj7v5UnTG3Ff5esSsq","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"arguments":"","call_id":"fc_kG5tsdsaVvByKrrClhw6kT8ZSDR1dDXR","name":"weather","type":"function_call","status":"in_progress"}}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"{","item_id":"fc_kG5tsdsaVvByKrrClhw6kT8ZSDR1dDXR"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"\"city\":","item_id":"fc_kG5tsdsaVvByKrrClhw6kT8ZSDR1dDXR"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":" \"Par","item_id":"fc_kG5tsdsaVvByKrrClhw6kT8ZSDR1dDXR"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"is\"}","item_id":"fc_kG5tsdsaVvByKrrClhw6kT8ZSDR1dDXR"}
    
    event: response.output_item.done
    data: {"type":"response.output_item.done","item":{"type":"function_call","status":"completed","arguments":"{\"city\": \"Paris\"}","call_id":"fc_kG5tsdsaVvByKrrClhw6kT8ZSDR1dDXR","name":"weather"}}
    
    event: response.completed
    data: {"type":"response.completed","response":{"id":"resp_cLzifVY54cZov4mj7v5UnTG3Ff5esSsq","object":"response","created_at":1798517059,"status":"completed","model":"tiny","output":[{"type":"function_call","status":"completed","arguments":"{\"city\": \"Paris\"}","call_id":"fc_kG5tsdsaVvByKrrClhw6kT8ZSDR1dDXR","name":"weather"}],"usage":{"input_tokens":229,"output_tokens":10,"total_tokens":239,"input_tokens_details":{"cached_tokens":228}}}}

- name: cap in a call/whole
  preset: llama.cpp
  outcome: failed budget_exceeded
  edit: '"reason":"max_output_tokens"'
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":6,"model":"tiny","stream":false,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"completed_at":1798517059,"created_at":1798517059,"id":"resp_rawt0UWGRbhQ6eb4fFmIbDu29JHH5re6","model":"tiny","object":"response","output":[{"type":"function_call","status":"completed","arguments":"{\"city\": \"Par","call_id":"fc_RK4ZBilkGEvWVQvulojIxPQiySr08nHO","name":"weather"}],"status":"completed","usage":{"input_tokens":229,"output_tokens":6,"total_tokens":235,"input_tokens_details":{"cached_tokens":228}}}'
- name: cap in a call/streamed
  preset: llama.cpp
  outcome: failed budget_exceeded
  edit: '"reason":"max_output_tokens"'
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":6,"model":"tiny","stream":true,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"type":"response.created","response":{"id":"resp_sWbEpTTesM3GOaAYrK3gpTWQuONhwNdl","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_sWbEpTTesM3GOaAYrK3gpTWQuONhwNdl","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"arguments":"","call_id":"fc_wMxX2tLrTDiziE4a07fqAlPgLgXy4vQe","name":"weather","type":"function_call","status":"in_progress"}}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"{","item_id":"fc_wMxX2tLrTDiziE4a07fqAlPgLgXy4vQe"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"\"city\":","item_id":"fc_wMxX2tLrTDiziE4a07fqAlPgLgXy4vQe"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":" \"Par","item_id":"fc_wMxX2tLrTDiziE4a07fqAlPgLgXy4vQe"}
    
    event: response.output_item.done
    data: {"type":"response.output_item.done","item":{"type":"function_call","status":"completed","arguments":"{\"city\": \"Par","call_id":"fc_wMxX2tLrTDiziE4a07fqAlPgLgXy4vQe","name":"weather"}}
    
    event: response.completed
    data: {"type":"response.completed","response":{"id":"resp_sWbEpTTesM3GOaAYrK3gpTWQuONhwNdl","object":"response","created_at":1798517059,"status":"completed","model":"tiny","output":[{"type":"function_call","status":"completed","arguments":"{\"city\": \"Par","call_id":"fc_wMxX2tLrTDiziE4a07fqAlPgLgXy4vQe","name":"weather"}],"usage":{"input_tokens":229,"output_tokens":6,"total_tokens":235,"input_tokens_details":{"cached_tokens":228}}}}

- name: killed/whole
  preset: llama.cpp
  outcome: failed provider_error
  edit: provider_error
  path: /v1/responses
  request: '{"input":"Count","max_output_tokens":300,"model":"tiny","stream":false}'
  status: 0
  content_type: ''
  body: ''
  broken: true
- name: killed/streamed
  preset: llama.cpp
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/responses
  request: '{"input":"Count","max_output_tokens":300,"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"type":"response.created","response":{"id":"resp_ZKof6y53lxr6xtKMimAfVg0bkNzge2KN","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_ZKof6y53lxr6xtKMimAfVg0bkNzge2KN","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_IRONr4DzpUVbNrnHBTz2aPwAde4u4ORm","role":"assistant","status":"in_progress","type":"message"}}
    
    event: response.content_part.added
    data: {"type":"response.content_part.added","item_id":"msg_IRONr4DzpUVbNrnHBTz2aPwAde4u4ORm","part":{"type":"output_text","text":""}}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_IRONr4DzpUVbNrnHBTz2aPwAde4u4ORm","delta":" w0."}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_IRONr4DzpUVbNrnHBTz2aPwAde4u4ORm","delta":" w1."}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_IRONr4DzpUVbNrnHBTz2aPwAde4u4ORm","delta":" w2."}

  broken: true
