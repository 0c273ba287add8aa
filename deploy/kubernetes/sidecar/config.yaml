# The addresses are in deployment.yaml.
providers:
  openai:
    api_key_env: OPENAI_API_KEY

timeouts:
  shutdown: 30s

# Below the default, to leave room in the container for one call of max_body_bytes.
max_buffered_bytes: 67108864
