# The addresses are in proxy.yaml.
providers:
  openai:
    api_key_env: OPENAI_API_KEY

client_keys_env: PROXY_KEYS

store:
  url: redis://finishline-valkey:6379

timeouts:
  shutdown: 2m # a rollout lets long streams finish
