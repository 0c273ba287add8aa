# The proxy under demo traffic, with its dashboard at http://localhost:3000.
#
#   docker compose -f deploy/compose.yaml up --build
#
# Grafana asks for no login, so every port is published on loopback only.
name: finishline

services:
  finishline:
    build: ..
    command: [demo, --listen, "0.0.0.0:8787", --admin-listen, "0.0.0.0:8788", --traffic]
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 35s # longer than timeouts.shutdown
    ports:
      - 127.0.0.1:8787:8787
      - 127.0.0.1:8788:8788

  prometheus:
    image: prom/prometheus:v3.5.0
    depends_on: [finishline]
    volumes:
      - ./prometheus:/etc/prometheus:ro
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    image: grafana/grafana:12.1.0
    depends_on: [prometheus]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/finishline.json
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    ports:
      - 127.0.0.1:3000:3000
