# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":300,"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"completed_at":1798502444,"created_at":1798502444,"id":"resp_ntTtaykpfLd0sHlNy5vozsZIseAvLf8U","model":"tiny","object":"response","output":[{"content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox."}],"id":"msg_xKTY9vN74o5Z1XKzifKoHfpQc5OnQcmG","role":"assistant","status":"completed","type":"message"}],"status":"completed","usage":{"input_tokens":21,"output_tokens":7,"total_tokens":28,"input_tokens_details":{"cached_tokens":20}}}'
- name: stop/streamed
  preset: llama.cpp
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":300,"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"type":"response.created","response":{"id":"resp_JhoDFnWQkYLCJJKRyCRMev61kSSMq2oO","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_JhoDFnWQkYLCJJKRyCRMev61kSSMq2oO","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","role":"assistant","status":"in_progress","type":"message"}}
    
    event: response.content_part.added
    data: {"type":"response.content_part.added","item_id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","part":{"type":"output_text","text":""}}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","delta":"Once"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","delta":" upon"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","delta":" a time"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","delta":" there"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","delta":" lived"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","delta":" a fox."}
    
    event: response.output_text.done
    data: {"type":"response.output_text.done","item_id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","text":"Once upon a time there lived a fox."}
    
    event: response.content_part.done
    data: {"type":"response.content_part.done","item_id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","part":{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox."}}
    
    event: response.output_item.done
    data: {"type":"response.output_item.done","item":{"type":"message","status":"completed","id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox."}],"role":"assistant"}}
    
    event: response.completed
    data: {"type":"response.completed","response":{"id":"resp_JhoDFnWQkYLCJJKRyCRMev61kSSMq2oO","object":"response","created_at":1798502444,"status":"completed","model":"tiny","output":[{"type":"message","status":"completed","id":"msg_4mZLpvIXx1OI7jxE59dDmk2T7rSmNr6R","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox."}],"role":"assistant"}],"usage":{"input_tokens":21,"output_tokens":7,"total_tokens":28,"input_tokens_details":{"cached_tokens":20}}}}

- name: cap in text/whole
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":3,"model":"tiny","stream":false}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"completed_at":1798502444,"created_at":1798502444,"id":"resp_DFqGMKtHfHTuC7l4XPlujH2kVf6WVAew","model":"tiny","object":"response","output":[{"content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time"}],"id":"msg_eE6JkaYRBMclaKcSq9vTsLaKV0fVwONK","role":"assistant","status":"completed","type":"message"}],"status":"completed","usage":{"input_tokens":21,"output_tokens":3,"total_tokens":24,"input_tokens_details":{"cached_tokens":20}}}'
- name: cap in text/streamed
  preset: llama.cpp
  outcome: incomplete max_output_tokens
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":3,"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"type":"response.created","response":{"id":"resp_OksXhKkHu6nUxLoJzPhkvzxKwixTouBL","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_OksXhKkHu6nUxLoJzPhkvzxKwixTouBL","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_Gdfkk9ubfIGZqexCsdIJ0eefV72gRyim","role":"assistant","status":"in_progress","type":"message"}}
    
    event: response.content_part.added
    data: {"type":"response.content_part.added","item_id":"msg_Gdfkk9ubfIGZqexCsdIJ0eefV72gRyim","part":{"type":"output_text","text":""}}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_Gdfkk9ubfIGZqexCsdIJ0eefV72gRyim","delta":"Once"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_Gdfkk9ubfIGZqexCsdIJ0eefV72gRyim","delta":" upon"}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_Gdfkk9ubfIGZqexCsdIJ0eefV72gRyim","delta":" a time"}
    
    event: response.output_text.done
    data: {"type":"response.output_text.done","item_id":"msg_Gdfkk9ubfIGZqexCsdIJ0eefV72gRyim","text":"Once upon a time"}
    
    event: response.content_part.done
    data: {"type":"response.content_part.done","item_id":"msg_Gdfkk9ubfIGZqexCsdIJ0eefV72gRyim","part":{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time"}}
    
    event: response.output_item.done
    data: {"type":"response.output_item.done","item":{"type":"message","status":"completed","id":"msg_Gdfkk9ubfIGZqexCsdIJ0eefV72gRyim","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time"}],"role":"assistant"}}
    
    event: response.completed
    data: {"type":"response.completed","response":{"id":"resp_OksXhKkHu6nUxLoJzPhkvzxKwixTouBL","object":"response","created_at":1798502444,"status":"completed","model":"tiny","output":[{"type":"message","status":"completed","id":"msg_Gdfkk9ubfIGZqexCsdIJ0eefV72gRyim","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Once upon a time"}],"role":"assistant"}],"usage":{"input_tokens":21,"output_tokens":3,"total_tokens":24,"input_tokens_details":{"cached_tokens":20}}}}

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
  body: '{"completed_at":1798502445,"created_at":1798502445,"id":"resp_k1BQQqKKNKO9H8JQsCjUIHfivCoPXNG9","model":"tiny","object":"response","output":[{"type":"function_call","status":"completed","arguments":"{\"city\": \"Paris\"}","call_id":"fc_YzMGelZ21tHT8K0XanW9WhWtWfMb6RBm","name":"weather"}],"status":"completed","usage":{"input_tokens":229,"output_tokens":10,"total_tokens":239,"input_tokens_details":{"cached_tokens":228}}}'
- name: call/streamed
  preset: llama.cpp
  outcome: waiting
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":300,"model":"tiny","stream":true,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"type":"response.created","response":{"id":"resp_By2kLX5CqTEB1Y1IX4bOx3QbYNfBkOhj","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_By2kLX5CqTEB1Y1IX4bOx3QbYNfBkOhj","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"arguments":"","call_id":"fc_FJ4xb0ESRdfVDl4aDIuZ3OMaTeAqR5C7","name":"weather","type":"function_call","status":"in_progress"}}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"{","item_id":"fc_FJ4xb0ESRdfVDl4aDIuZ3OMaTeAqR5C7"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"\"city\":","item_id":"fc_FJ4xb0ESRdfVDl4aDIuZ3OMaTeAqR5C7"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":" \"Par","item_id":"fc_FJ4xb0ESRdfVDl4aDIuZ3OMaTeAqR5C7"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"is\"}","item_id":"fc_FJ4xb0ESRdfVDl4aDIuZ3OMaTeAqR5C7"}
    
    event: response.output_item.done
    data: {"type":"response.output_item.done","item":{"type":"function_call","status":"completed","arguments":"{\"city\": \"Paris\"}","call_id":"fc_FJ4xb0ESRdfVDl4aDIuZ3OMaTeAqR5C7","name":"weather"}}
    
    event: response.completed
    data: {"type":"response.completed","response":{"id":"resp_By2kLX5CqTEB1Y1IX4bOx3QbYNfBkOhj","object":"response","created_at":1798502445,"status":"completed","model":"tiny","output":[{"type":"function_call","status":"completed","arguments":"{\"city\": \"Paris\"}","call_id":"fc_FJ4xb0ESRdfVDl4aDIuZ3OMaTeAqR5C7","name":"weather"}],"usage":{"input_tokens":229,"output_tokens":10,"total_tokens":239,"input_tokens_details":{"cached_tokens":228}}}}

- name: cap in a call/whole
  preset: llama.cpp
  outcome: failed budget_exceeded
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":6,"model":"tiny","stream":false,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: application/json; charset=utf-8
  body: '{"completed_at":1798502445,"created_at":1798502445,"id":"resp_hNVINxwCWr7QWUTSwf2vYdAfI5qprEDb","model":"tiny","object":"response","output":[{"type":"function_call","status":"completed","arguments":"{\"city\": \"Par","call_id":"fc_3G48pU4gd4Kk5GL7irLBQjst8JCC7XdR","name":"weather"}],"status":"completed","usage":{"input_tokens":229,"output_tokens":6,"total_tokens":235,"input_tokens_details":{"cached_tokens":228}}}'
- name: cap in a call/streamed
  preset: llama.cpp
  outcome: failed budget_exceeded
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":6,"model":"tiny","stream":true,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"type":"response.created","response":{"id":"resp_FCjYZoVEGeou8sqnKiBc5tOV7rAeyFZy","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_FCjYZoVEGeou8sqnKiBc5tOV7rAeyFZy","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"arguments":"","call_id":"fc_kuDm1aniWx3SN3ZHFZnwmA1jnKP9mr8C","name":"weather","type":"function_call","status":"in_progress"}}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"{","item_id":"fc_kuDm1aniWx3SN3ZHFZnwmA1jnKP9mr8C"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":"\"city\":","item_id":"fc_kuDm1aniWx3SN3ZHFZnwmA1jnKP9mr8C"}
    
    event: response.function_call_arguments.delta
    data: {"type":"response.function_call_arguments.delta","delta":" \"Par","item_id":"fc_kuDm1aniWx3SN3ZHFZnwmA1jnKP9mr8C"}
    
    event: response.output_item.done
    data: {"type":"response.output_item.done","item":{"type":"function_call","status":"completed","arguments":"{\"city\": \"Par","call_id":"fc_kuDm1aniWx3SN3ZHFZnwmA1jnKP9mr8C","name":"weather"}}
    
    event: response.completed
    data: {"type":"response.completed","response":{"id":"resp_FCjYZoVEGeou8sqnKiBc5tOV7rAeyFZy","object":"response","created_at":1798502445,"status":"completed","model":"tiny","output":[{"type":"function_call","status":"completed","arguments":"{\"city\": \"Par","call_id":"fc_kuDm1aniWx3SN3ZHFZnwmA1jnKP9mr8C","name":"weather"}],"usage":{"input_tokens":229,"output_tokens":6,"total_tokens":235,"input_tokens_details":{"cached_tokens":228}}}}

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
    data: {"type":"response.created","response":{"id":"resp_WbSj80AkGBakXGZZNnmLUS9nzWXmXYJ6","object":"response","status":"in_progress"}}
    
    event: response.in_progress
    data: {"type":"response.in_progress","response":{"id":"resp_WbSj80AkGBakXGZZNnmLUS9nzWXmXYJ6","object":"response","status":"in_progress"}}
    
    event: response.output_item.added
    data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_Ii0kUGWVGwkRlZ3gfRKK7tpiKPU8DOGp","role":"assistant","status":"in_progress","type":"message"}}
    
    event: response.content_part.added
    data: {"type":"response.content_part.added","item_id":"msg_Ii0kUGWVGwkRlZ3gfRKK7tpiKPU8DOGp","part":{"type":"output_text","text":""}}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_Ii0kUGWVGwkRlZ3gfRKK7tpiKPU8DOGp","delta":" w0."}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_Ii0kUGWVGwkRlZ3gfRKK7tpiKPU8DOGp","delta":" w1."}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_Ii0kUGWVGwkRlZ3gfRKK7tpiKPU8DOGp","delta":" w2."}
    
    event: response.output_text.delta
    data: {"type":"response.output_text.delta","item_id":"msg_Ii0kUGWVGwkRlZ3gfRKK7tpiKPU8DOGp","delta":" w3."}

  broken: true
