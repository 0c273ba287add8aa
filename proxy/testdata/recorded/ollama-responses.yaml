# Written by: go -C e2e test -run TestRealServers -record
- name: stop/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":300,"model":"tiny","stream":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"resp_70617","object":"response","created_at":1798517068,"completed_at":1798517068,"status":"completed","incomplete_details":null,"model":"tiny","previous_response_id":null,"instructions":null,"output":[{"id":"msg_564305","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","text":"Once upon a time there lived a fox.","annotations":[],"logprobs":[]}]}],"error":null,"tools":[],"tool_choice":"auto","truncation":"disabled","parallel_tool_calls":true,"text":{"format":{"type":"text"}},"top_p":1,"presence_penalty":0,"frequency_penalty":0,"top_logprobs":0,"temperature":1,"reasoning":null,"usage":{"input_tokens":21,"output_tokens":7,"total_tokens":28,"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}},"max_output_tokens":300,"max_tool_calls":null,"store":false,"background":false,"service_tier":"default","metadata":{},"safety_identifier":null,"prompt_cache_key":null}
- name: stop/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":300,"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517068,"error":null,"frequency_penalty":0,"id":"resp_611431","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":0,"type":"response.created"}
    
    event: response.in_progress
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517068,"error":null,"frequency_penalty":0,"id":"resp_611431","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":1,"type":"response.in_progress"}
    
    event: response.output_item.added
    data: {"item":{"content":[],"id":"msg_461579","role":"assistant","status":"in_progress","type":"message"},"output_index":0,"sequence_number":2,"type":"response.output_item.added"}
    
    event: response.content_part.added
    data: {"content_index":0,"item_id":"msg_461579","output_index":0,"part":{"annotations":[],"logprobs":[],"text":"","type":"output_text"},"sequence_number":3,"type":"response.content_part.added"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":"Once","item_id":"msg_461579","logprobs":[],"output_index":0,"sequence_number":4,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" upon","item_id":"msg_461579","logprobs":[],"output_index":0,"sequence_number":5,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" a time","item_id":"msg_461579","logprobs":[],"output_index":0,"sequence_number":6,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" there","item_id":"msg_461579","logprobs":[],"output_index":0,"sequence_number":7,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" lived","item_id":"msg_461579","logprobs":[],"output_index":0,"sequence_number":8,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" a fox.","item_id":"msg_461579","logprobs":[],"output_index":0,"sequence_number":9,"type":"response.output_text.delta"}
    
    event: response.output_text.done
    data: {"content_index":0,"item_id":"msg_461579","logprobs":[],"output_index":0,"sequence_number":10,"text":"Once upon a time there lived a fox.","type":"response.output_text.done"}
    
    event: response.content_part.done
    data: {"content_index":0,"item_id":"msg_461579","output_index":0,"part":{"annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox.","type":"output_text"},"sequence_number":11,"type":"response.content_part.done"}
    
    event: response.output_item.done
    data: {"item":{"content":[{"annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox.","type":"output_text"}],"id":"msg_461579","role":"assistant","status":"completed","type":"message"},"output_index":0,"sequence_number":12,"type":"response.output_item.done"}
    
    event: response.completed
    data: {"response":{"background":false,"completed_at":1798517068,"created_at":1798517068,"error":null,"frequency_penalty":0,"id":"resp_611431","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[{"content":[{"annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox.","type":"output_text"}],"id":"msg_461579","role":"assistant","status":"completed","type":"message"}],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"completed","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":{"input_tokens":21,"input_tokens_details":{"cached_tokens":0},"output_tokens":7,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":28}},"sequence_number":13,"type":"response.completed"}

- name: cap in text/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  edit: '"reason":"max_output_tokens"'
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":3,"model":"tiny","stream":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"resp_902625","object":"response","created_at":1798517068,"completed_at":1798517068,"status":"completed","incomplete_details":null,"model":"tiny","previous_response_id":null,"instructions":null,"output":[{"id":"msg_432906","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","text":"Once upon a time","annotations":[],"logprobs":[]}]}],"error":null,"tools":[],"tool_choice":"auto","truncation":"disabled","parallel_tool_calls":true,"text":{"format":{"type":"text"}},"top_p":1,"presence_penalty":0,"frequency_penalty":0,"top_logprobs":0,"temperature":1,"reasoning":null,"usage":{"input_tokens":21,"output_tokens":3,"total_tokens":24,"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}},"max_output_tokens":3,"max_tool_calls":null,"store":false,"background":false,"service_tier":"default","metadata":{},"safety_identifier":null,"prompt_cache_key":null}
- name: cap in text/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  edit: '"reason":"max_output_tokens"'
  path: /v1/responses
  request: '{"input":"Hi","max_output_tokens":3,"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517068,"error":null,"frequency_penalty":0,"id":"resp_938362","incomplete_details":null,"instructions":null,"max_output_tokens":3,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":0,"type":"response.created"}
    
    event: response.in_progress
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517068,"error":null,"frequency_penalty":0,"id":"resp_938362","incomplete_details":null,"instructions":null,"max_output_tokens":3,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":1,"type":"response.in_progress"}
    
    event: response.output_item.added
    data: {"item":{"content":[],"id":"msg_971007","role":"assistant","status":"in_progress","type":"message"},"output_index":0,"sequence_number":2,"type":"response.output_item.added"}
    
    event: response.content_part.added
    data: {"content_index":0,"item_id":"msg_971007","output_index":0,"part":{"annotations":[],"logprobs":[],"text":"","type":"output_text"},"sequence_number":3,"type":"response.content_part.added"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":"Once","item_id":"msg_971007","logprobs":[],"output_index":0,"sequence_number":4,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" upon","item_id":"msg_971007","logprobs":[],"output_index":0,"sequence_number":5,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" a time","item_id":"msg_971007","logprobs":[],"output_index":0,"sequence_number":6,"type":"response.output_text.delta"}
    
    event: response.output_text.done
    data: {"content_index":0,"item_id":"msg_971007","logprobs":[],"output_index":0,"sequence_number":7,"text":"Once upon a time","type":"response.output_text.done"}
    
    event: response.content_part.done
    data: {"content_index":0,"item_id":"msg_971007","output_index":0,"part":{"annotations":[],"logprobs":[],"text":"Once upon a time","type":"output_text"},"sequence_number":8,"type":"response.content_part.done"}
    
    event: response.output_item.done
    data: {"item":{"content":[{"annotations":[],"logprobs":[],"text":"Once upon a time","type":"output_text"}],"id":"msg_971007","role":"assistant","status":"completed","type":"message"},"output_index":0,"sequence_number":9,"type":"response.output_item.done"}
    
    event: response.completed
    data: {"response":{"background":false,"completed_at":1798517068,"created_at":1798517068,"error":null,"frequency_penalty":0,"id":"resp_938362","incomplete_details":null,"instructions":null,"max_output_tokens":3,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[{"content":[{"annotations":[],"logprobs":[],"text":"Once upon a time","type":"output_text"}],"id":"msg_971007","role":"assistant","status":"completed","type":"message"}],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"completed","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":{"input_tokens":21,"input_tokens_details":{"cached_tokens":0},"output_tokens":3,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":24}},"sequence_number":10,"type":"response.completed"}

- name: overflow/whole
  preset: ollama
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","max_output_tokens":300,"model":"tiny","stream":false,"truncate":false}'
  status: 200
  content_type: application/json
  body: |
    {"id":"resp_850797","object":"response","created_at":1798517069,"completed_at":1798517069,"status":"completed","incomplete_details":null,"model":"tiny","previous_response_id":null,"instructions":null,"output":[{"id":"msg_767174","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","text":"Once upon a time there lived a fox.","annotations":[],"logprobs":[]}]}],"error":null,"tools":[],"tool_choice":"auto","truncation":"disabled","parallel_tool_calls":true,"text":{"format":{"type":"text"}},"top_p":1,"presence_penalty":0,"frequency_penalty":0,"top_logprobs":0,"temperature":1,"reasoning":null,"usage":{"input_tokens":512,"output_tokens":7,"total_tokens":519,"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}},"max_output_tokens":300,"max_tool_calls":null,"store":false,"background":false,"service_tier":"default","metadata":{},"safety_identifier":null,"prompt_cache_key":null}
- name: overflow/streamed
  preset: ollama
  outcome: completed end_turn
  path: /v1/responses
  request: '{"input":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","max_output_tokens":300,"model":"tiny","stream":true,"truncate":false}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517069,"error":null,"frequency_penalty":0,"id":"resp_684819","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":0,"type":"response.created"}
    
    event: response.in_progress
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517069,"error":null,"frequency_penalty":0,"id":"resp_684819","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":1,"type":"response.in_progress"}
    
    event: response.output_item.added
    data: {"item":{"content":[],"id":"msg_967999","role":"assistant","status":"in_progress","type":"message"},"output_index":0,"sequence_number":2,"type":"response.output_item.added"}
    
    event: response.content_part.added
    data: {"content_index":0,"item_id":"msg_967999","output_index":0,"part":{"annotations":[],"logprobs":[],"text":"","type":"output_text"},"sequence_number":3,"type":"response.content_part.added"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":"Once","item_id":"msg_967999","logprobs":[],"output_index":0,"sequence_number":4,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" upon","item_id":"msg_967999","logprobs":[],"output_index":0,"sequence_number":5,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" a time","item_id":"msg_967999","logprobs":[],"output_index":0,"sequence_number":6,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" there","item_id":"msg_967999","logprobs":[],"output_index":0,"sequence_number":7,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" lived","item_id":"msg_967999","logprobs":[],"output_index":0,"sequence_number":8,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" a fox.","item_id":"msg_967999","logprobs":[],"output_index":0,"sequence_number":9,"type":"response.output_text.delta"}
    
    event: response.output_text.done
    data: {"content_index":0,"item_id":"msg_967999","logprobs":[],"output_index":0,"sequence_number":10,"text":"Once upon a time there lived a fox.","type":"response.output_text.done"}
    
    event: response.content_part.done
    data: {"content_index":0,"item_id":"msg_967999","output_index":0,"part":{"annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox.","type":"output_text"},"sequence_number":11,"type":"response.content_part.done"}
    
    event: response.output_item.done
    data: {"item":{"content":[{"annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox.","type":"output_text"}],"id":"msg_967999","role":"assistant","status":"completed","type":"message"},"output_index":0,"sequence_number":12,"type":"response.output_item.done"}
    
    event: response.completed
    data: {"response":{"background":false,"completed_at":1798517069,"created_at":1798517069,"error":null,"frequency_penalty":0,"id":"resp_684819","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[{"content":[{"annotations":[],"logprobs":[],"text":"Once upon a time there lived a fox.","type":"output_text"}],"id":"msg_967999","role":"assistant","status":"completed","type":"message"}],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"completed","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":{"input_tokens":512,"input_tokens_details":{"cached_tokens":0},"output_tokens":7,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":519}},"sequence_number":13,"type":"response.completed"}

- name: call/whole
  preset: ollama
  outcome: waiting
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":300,"model":"tiny","stream":false,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: application/json
  body: |
    {"id":"resp_522491","object":"response","created_at":1798517069,"completed_at":1798517069,"status":"completed","incomplete_details":null,"model":"tiny","previous_response_id":null,"instructions":null,"output":[{"id":"fc_resp_522491_0","type":"function_call","status":"completed","call_id":"call_zhah9n2n","name":"weather","arguments":"{\"city\":\"Paris\"}"}],"error":null,"tools":[{"type":"function","name":"weather","description":null,"strict":null,"parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}}],"tool_choice":"auto","truncation":"disabled","parallel_tool_calls":true,"text":{"format":{"type":"text"}},"top_p":1,"presence_penalty":0,"frequency_penalty":0,"top_logprobs":0,"temperature":1,"reasoning":null,"usage":{"input_tokens":138,"output_tokens":10,"total_tokens":148,"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}},"max_output_tokens":300,"max_tool_calls":null,"store":false,"background":false,"service_tier":"default","metadata":{},"safety_identifier":null,"prompt_cache_key":null}
- name: call/streamed
  preset: ollama
  outcome: waiting
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":300,"model":"tiny","stream":true,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517069,"error":null,"frequency_penalty":0,"id":"resp_928317","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[{"description":null,"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"strict":null,"type":"function"}],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":0,"type":"response.created"}
    
    event: response.in_progress
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517069,"error":null,"frequency_penalty":0,"id":"resp_928317","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[{"description":null,"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"strict":null,"type":"function"}],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":1,"type":"response.in_progress"}
    
    event: response.output_item.added
    data: {"item":{"arguments":"","call_id":"call_tdoz4k7z","id":"fc_64242_0","name":"weather","status":"in_progress","type":"function_call"},"output_index":0,"sequence_number":2,"type":"response.output_item.added"}
    
    event: response.function_call_arguments.delta
    data: {"delta":"{\"city\":\"Paris\"}","item_id":"fc_64242_0","output_index":0,"sequence_number":3,"type":"response.function_call_arguments.delta"}
    
    event: response.function_call_arguments.done
    data: {"arguments":"{\"city\":\"Paris\"}","item_id":"fc_64242_0","output_index":0,"sequence_number":4,"type":"response.function_call_arguments.done"}
    
    event: response.output_item.done
    data: {"item":{"arguments":"{\"city\":\"Paris\"}","call_id":"call_tdoz4k7z","id":"fc_64242_0","name":"weather","status":"completed","type":"function_call"},"output_index":0,"sequence_number":5,"type":"response.output_item.done"}
    
    event: response.completed
    data: {"response":{"background":false,"completed_at":1798517069,"created_at":1798517069,"error":null,"frequency_penalty":0,"id":"resp_928317","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[{"arguments":"{\"city\":\"Paris\"}","call_id":"call_tdoz4k7z","id":"fc_64242_0","name":"weather","status":"completed","type":"function_call"}],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"completed","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[{"description":null,"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"strict":null,"type":"function"}],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":{"input_tokens":138,"input_tokens_details":{"cached_tokens":0},"output_tokens":10,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":148}},"sequence_number":6,"type":"response.completed"}

- name: cap in a call/whole
  preset: ollama
  outcome: incomplete max_output_tokens
  edit: '"reason":"max_output_tokens"'
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":6,"model":"tiny","stream":false,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: application/json
  body: |
    {"id":"resp_830475","object":"response","created_at":1798517069,"completed_at":1798517069,"status":"completed","incomplete_details":null,"model":"tiny","previous_response_id":null,"instructions":null,"output":[{"id":"msg_141828","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","text":"","annotations":[],"logprobs":[]}]}],"error":null,"tools":[{"type":"function","name":"weather","description":null,"strict":null,"parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}}],"tool_choice":"auto","truncation":"disabled","parallel_tool_calls":true,"text":{"format":{"type":"text"}},"top_p":1,"presence_penalty":0,"frequency_penalty":0,"top_logprobs":0,"temperature":1,"reasoning":null,"usage":{"input_tokens":138,"output_tokens":6,"total_tokens":144,"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}},"max_output_tokens":6,"max_tool_calls":null,"store":false,"background":false,"service_tier":"default","metadata":{},"safety_identifier":null,"prompt_cache_key":null}
- name: cap in a call/streamed
  preset: ollama
  outcome: incomplete max_output_tokens
  edit: '"reason":"max_output_tokens"'
  path: /v1/responses
  request: '{"input":"What is the weather in Paris?","max_output_tokens":6,"model":"tiny","stream":true,"tools":[{"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"type":"function"}]}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517069,"error":null,"frequency_penalty":0,"id":"resp_316661","incomplete_details":null,"instructions":null,"max_output_tokens":6,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[{"description":null,"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"strict":null,"type":"function"}],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":0,"type":"response.created"}
    
    event: response.in_progress
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517069,"error":null,"frequency_penalty":0,"id":"resp_316661","incomplete_details":null,"instructions":null,"max_output_tokens":6,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[{"description":null,"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"strict":null,"type":"function"}],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":1,"type":"response.in_progress"}
    
    event: response.completed
    data: {"response":{"background":false,"completed_at":1798517069,"created_at":1798517069,"error":null,"frequency_penalty":0,"id":"resp_316661","incomplete_details":null,"instructions":null,"max_output_tokens":6,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":null,"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"completed","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[{"description":null,"name":"weather","parameters":{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"},"strict":null,"type":"function"}],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":{"input_tokens":138,"input_tokens_details":{"cached_tokens":0},"output_tokens":6,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":144}},"sequence_number":2,"type":"response.completed"}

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
- name: runner killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/responses
  request: '{"input":"Count","max_output_tokens":300,"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517070,"error":null,"frequency_penalty":0,"id":"resp_234461","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":0,"type":"response.created"}
    
    event: response.in_progress
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517070,"error":null,"frequency_penalty":0,"id":"resp_234461","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":1,"type":"response.in_progress"}
    
    event: response.output_item.added
    data: {"item":{"content":[],"id":"msg_432894","role":"assistant","status":"in_progress","type":"message"},"output_index":0,"sequence_number":2,"type":"response.output_item.added"}
    
    event: response.content_part.added
    data: {"content_index":0,"item_id":"msg_432894","output_index":0,"part":{"annotations":[],"logprobs":[],"text":"","type":"output_text"},"sequence_number":3,"type":"response.content_part.added"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" w0.","item_id":"msg_432894","logprobs":[],"output_index":0,"sequence_number":4,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" w1.","item_id":"msg_432894","logprobs":[],"output_index":0,"sequence_number":5,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" w2.","item_id":"msg_432894","logprobs":[],"output_index":0,"sequence_number":6,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" w3.","item_id":"msg_432894","logprobs":[],"output_index":0,"sequence_number":7,"type":"response.output_text.delta"}

- name: killed/streamed
  preset: ollama
  outcome: failed provider_error cut
  edit: stopped before its end
  path: /v1/responses
  request: '{"input":"Count","max_output_tokens":300,"model":"tiny","stream":true}'
  status: 200
  content_type: text/event-stream
  body: |+
    event: response.created
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517073,"error":null,"frequency_penalty":0,"id":"resp_303499","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":0,"type":"response.created"}
    
    event: response.in_progress
    data: {"response":{"background":false,"completed_at":null,"created_at":1798517073,"error":null,"frequency_penalty":0,"id":"resp_303499","incomplete_details":null,"instructions":null,"max_output_tokens":300,"max_tool_calls":null,"metadata":{},"model":"tiny","object":"response","output":[],"parallel_tool_calls":true,"presence_penalty":0,"previous_response_id":null,"prompt_cache_key":null,"reasoning":null,"safety_identifier":null,"service_tier":"default","status":"in_progress","store":false,"temperature":1,"text":{"format":{"type":"text"}},"tool_choice":"auto","tools":[],"top_logprobs":0,"top_p":1,"truncation":"disabled","usage":null},"sequence_number":1,"type":"response.in_progress"}
    
    event: response.output_item.added
    data: {"item":{"content":[],"id":"msg_267305","role":"assistant","status":"in_progress","type":"message"},"output_index":0,"sequence_number":2,"type":"response.output_item.added"}
    
    event: response.content_part.added
    data: {"content_index":0,"item_id":"msg_267305","output_index":0,"part":{"annotations":[],"logprobs":[],"text":"","type":"output_text"},"sequence_number":3,"type":"response.content_part.added"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" w0.","item_id":"msg_267305","logprobs":[],"output_index":0,"sequence_number":4,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" w1.","item_id":"msg_267305","logprobs":[],"output_index":0,"sequence_number":5,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" w2.","item_id":"msg_267305","logprobs":[],"output_index":0,"sequence_number":6,"type":"response.output_text.delta"}
    
    event: response.output_text.delta
    data: {"content_index":0,"delta":" w3.","item_id":"msg_267305","logprobs":[],"output_index":0,"sequence_number":7,"type":"response.output_text.delta"}

  broken: true
