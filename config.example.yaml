# Every key, with its default unless it is marked as an example.
# docs/configuration.md is the reference. To validate:
#
#   finishline check --config config.example.yaml

listen: 127.0.0.1:8787
admin_listen: 127.0.0.1:8788 # the admin page, /metrics, /healthz and /readyz

# Names a variable with comma-separated keys for the admin page and /calls.
# Needed to reach them on any address but loopback.
# admin_keys_env: ADMIN_KEYS

# true changes nothing, and only counts and logs what would have been repaired or failed.
observe: false

# Takes the requests to /v1 that no provider's models match.
default_provider: openai

# Examples. Each is served at /NAME. With none listed, every preset is served.
providers:
  openai: # named like a preset, so it needs no more
  claude:
    preset: anthropic
    models: ["claude-*"] # requests to /v1 for these models come here
    # Lends the key in this variable. Left out, the caller's key is relayed.
    # api_key_env: ANTHROPIC_API_KEY
  local:
    base_url: http://127.0.0.1:8000/v1
    models: ["meta-llama/*", "Qwen/*"]
    reasons: # this provider's own finish reasons, and what they mean
      all_done: stop
    missing_reason: auto # infer takes a bare [DONE] for an end; fail makes any response with no reason a cut
    strict: false # true turns failed outcomes into errors
    trust_stop: false # true believes a stop whose output is exactly at the cap
    leaked_calls: fail # or ignore, for clients that parse call markup themselves
    continuation: ask # or prefill: how a cut answer is carried on
    # observe: true # wins over the top level's
    # recover: {attempts: 3} # each key here wins over the top level's
    # timeouts: {first_output: 2m} # so does each here; any but shutdown
    # fallbacks: [{provider: claude, model: claude-haiku-4-5}] # where later attempts go

# Names a variable with comma-separated keys that callers must present.
# Needed to lend a key on any address but loopback.
# client_keys_env: PROXY_KEYS

# Adds the outcome to each response, under the key "finishline".
inline_outcome: false

# The text of an otherwise empty ending, at a limit or after an interrupt.
closing_text: ""

# Off by default, since a second request may be billed. See docs/recovery.md.
recover:
  attempts: 1 # the most requests to providers for one call, 1 to 5
  hold: none # or calls, reasoning or all: what waits, so that a cut in it can be retried
  continue: false # true carries on a stream that was cut in mid-text
  lift_calls: false # true turns a call that leaked as text into a real one
  check_calls: false # true checks tool calls against the offered tools, and mends or corrects them
  stop_loops: false # true ends an attempt whose output repeats itself exactly

timeouts:
  connect: 10s
  first_byte: 30m # until the provider starts to answer
  first_output: 0 # until a stream's first output or reasoning; 0 is off
  # idle: 10m # silence in a response before it counts as cut; left out, a caller may shorten it
  stall: 0 # a stream's time without output before it counts as cut; 0 is off
  settle: 10s # time without output after a stream's last reason before the proxy ends it
  # heartbeat: 15s # the longest that a caller hears nothing, even from a silent provider; 0 sends none
  shutdown: 30s # for open calls to finish after SIGTERM

# The largest inspected request, whole response or stream event.
max_body_bytes: 67108864

# What all calls may keep in memory together. By default 40% of GOMEMLIMIT, or 1 GiB.
# max_buffered_bytes: 1073741824

# Set both to serve HTTPS. Relative paths start at this file's directory.
tls:
  cert_file: ""
  key_file: ""

# Examples of ceilings on an agent's turn. None is set by default.
limits:
  # max_iterations: 25
  # max_output_tokens: 50000
  # max_estimated_cost_usd: 0.50
  # session_budget_usd: 10
  # deadline: 5m
  # max_parallel_calls: 4 # calls of one turn that may run at once; left out, a header may set it
  on_budget_exhausted: stop # or pause

# Examples, in dollars per million tokens. Check your provider's price list.
prices:
  "gpt-4o-mini*": {input: 0.15, cached_input: 0.075, output: 0.6}
  "claude-haiku-4-5*": {input: 1, cached_input: 0.1, cache_write: 1.25, output: 5}

# A file in the format of pydantic's genai-prices, for models not priced above.
prices_file: ""

store:
  url: memory # or redis://HOST:PORT, to share turns between replicas
  ttl: 1h
  max_invocations: 100000

# Saves the response of each failed attempt for "finishline explain". Captures hold answers.
capture:
  dir: "" # off
  max_files: 100

# true exports a span for each call, as the OTEL_* variables say.
tracing: false

log:
  level: info # debug, info, warn or error
  format: json # or console
