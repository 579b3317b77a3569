apiVersion: 1

providers:
  - name: pawl
    folder: Pawl
    type: file
    options:
      path: /etc/grafana/dashboards
