apiVersion: 1
providers:
  - name: finishline
    type: file
    options:
      path: /etc/grafana/dashboards
