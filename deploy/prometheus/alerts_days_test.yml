# The cases that span days, in longer steps than those of alerts_test.yml.
rule_files: [alerts.yml]
evaluation_interval: 30m

tests:
  - name: Stripe's last event is at one hour, while task events go on
    interval: 30m
    input_series:
      - {series: 'pawl_stream_last_stored_timestamp_seconds{job="pawl", instance="a", stream="stripe"}', values: 3600x56}
      - {series: 'pawl_stream_last_stored_timestamp_seconds{job="pawl", instance="a", stream="tasks"}', values: 0+1800x56}
    alert_rule_test:
      - {alertname: PawlStripeSilent, eval_time: 25h}
      - alertname: PawlStripeSilent
        eval_time: 27h
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl}
            exp_annotations:
              summary: "No event has come from Stripe for a day."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#stripe-is-silent

  - name: the last reconciliation is at one hour, and another installation has no key
    interval: 30m
    input_series:
      - {series: 'pawl_reconcile_last_success_timestamp_seconds{job="pawl", instance="a"}', values: 3600x62}
      - {series: 'pawl_stripe_api_requests_total{job="pawl", instance="a", result="ok"}', values: 0x62}
      - {series: 'pawl_reconcile_last_success_timestamp_seconds{job="pawl-keyless", instance="c"}', values: 0x62}
    alert_rule_test:
      - {alertname: PawlReconciliationOverdue, eval_time: 26h}
      - alertname: PawlReconciliationOverdue
        eval_time: 30h
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl}
            exp_annotations:
              summary: "No reconciliation has finished for over a day."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#reconciliation-is-overdue

  - name: a new installation whose first reconciliation never ends
    interval: 30m
    input_series:
      - {series: 'pawl_reconcile_last_success_timestamp_seconds{job="pawl", instance="a"}', values: 0x62}
      - {series: 'pawl_stripe_api_requests_total{job="pawl", instance="a", result="ok"}', values: 0x62}
    alert_rule_test:
      - {alertname: PawlReconciliationOverdue, eval_time: 27h}
      - alertname: PawlReconciliationOverdue
        eval_time: 29h
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl}
            exp_annotations:
              summary: "No reconciliation has finished for over a day."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#reconciliation-is-overdue
