global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# A job is one installation: the instances that share a database. Its name must start with "pawl".
scrape_configs:
  - job_name: pawl
    static_configs:
      - targets: ["pawl-1:8081", "pawl-2:8081"]

# Without an Alertmanager, an alert shows in Prometheus and pages nobody.
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["alertmanager:9093"]
