# The addresses are in deployment.yaml.
providers:
  openai:
    api_key_env: OPENAI_API_KEY

timeouts:
  shutdown: 30s
