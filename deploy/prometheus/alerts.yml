# A job is one installation. Every instance reports the gauges that describe the
# whole of it, so those are taken with max. A critical alert should wake someone.
groups:
  - name: pawl-pipeline
    rules:
      - alert: PawlDown
        expr: max by (job) (up{job=~"pawl.*"}) == 0 or absent(up{job=~"pawl.*"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No Pawl instance answers."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#pawl-is-down

      - alert: PawlInstanceDown
        expr: up{job=~"pawl.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#pawl-is-down

      - alert: PawlDatabaseDown
        expr: pawl_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach PostgreSQL, so no event is applied."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#postgresql-is-down

      - alert: PawlNATSDown
        expr: pawl_nats_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its streams, so events are refused."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#nats-is-down

      - alert: PawlEventsNotStored
        expr: sum by (job, stream, result) (increase(pawl_ingress_requests_total{result=~"busy|stream_full|unavailable"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Events for the {{ $labels.stream }} stream keep getting a 503 ({{ $labels.result }})."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#events-are-not-stored

      # Set this to a few times the longest silence that is usual for your account.
      - alert: PawlStripeSilent
        expr: time() - max by (job) (pawl_stream_last_stored_timestamp_seconds{stream="stripe"}) > 24 * 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "No event has come from Stripe for a day."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#stripe-is-silent

      # Anyone can send a bad signature, so a few among many good ones are let pass.
      - alert: PawlSignatureFailures
        expr: |
          sum by (job, instance) (increase(pawl_ingress_requests_total{stream="stripe", result=~"(bad|stale|future)_signature"}[1h]))
            > 0.1 * sum by (job, instance) (increase(pawl_ingress_requests_total{stream="stripe", result="stored"}[1h]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses webhooks for their signatures."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#signatures-fail

      - alert: PawlBacklogOld
        expr: max by (job, stream) (pawl_partition_backlog_age_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Events have waited in the {{ $labels.stream }} stream for over a minute."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#the-backlog-is-old

      - alert: PawlPartitionUnowned
        expr: count by (job, stream) (max by (job, stream, partition) (pawl_partition_owned) == 0)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Nobody applies some partitions of the {{ $labels.stream }} stream."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-partition-is-unowned

      # Pawl purges applied events from 70%, so what is left above that is unapplied.
      - alert: PawlStreamNearlyFull
        expr: max by (job, stream) (pawl_stream_bytes / (pawl_stream_max_bytes > 0)) > 0.8
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stream }} stream is over 80% full."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-stream-is-nearly-full

      # A gap is mostly found at a start, before the first scrape, where increase() cannot see it.
      - alert: PawlStreamGap
        expr: |
          sum by (job, stream) (
            increase(pawl_consumer_gaps_total[1h]) > 0
            or pawl_consumer_gaps_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600
          )
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.stream }} stream has lost events that may not have been applied."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-stream-has-a-gap

      - alert: PawlCannotStore
        expr: max by (job, instance) (pawl_concerns{kind="cannot_store"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write events to disk."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#the-disk-is-full

      - alert: PawlEventsMissing
        expr: max by (job, kind) (pawl_concerns{kind=~"lost_events|wrong_mode"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Events were lost or ignored ({{ $labels.kind }}), and no catch-up has covered them."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#events-are-missing

      - alert: PawlDatabaseRewound
        expr: max by (job) (pawl_concerns{kind="rewound"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "The database went back in time, and some changes must be redone by hand."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#the-database-went-back

      - alert: PawlEventsHeld
        expr: max by (job, kind) (pawl_concerns{kind=~"held_events|held_rows"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Some users keep their old state, because of an obstacle in the database ({{ $labels.kind }})."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#events-are-held

      - alert: PawlJobFailing
        expr: max by (job) (pawl_concerns{kind="job_failing"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A background job keeps failing."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-job-keeps-failing

      - alert: PawlRivalStreams
        expr: max by (job) (pawl_stream_rivals) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Two separate streams feed one database."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#two-streams-feed-one-database

  - name: pawl-billing
    rules:
      - alert: PawlDeadLetters
        expr: max by (job) (pawl_dead_letters) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Events that could not be applied: {{ $value }}."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#dead-letters

      # The event that names the user may simply be the last to arrive.
      - alert: PawlUnownedSubscription
        expr: max by (job) (pawl_findings{kind="unowned_subscription"}) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Subscriptions that give nobody access: {{ $value }}."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-payment-has-no-user

      - alert: PawlDuplicateSubscription
        expr: max by (job) (pawl_findings{kind="duplicate_subscription"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Users who pay more than once: {{ $value }}."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-user-pays-twice

      - alert: PawlNoticesUndelivered
        expr: max by (job, kind) (pawl_concerns{kind=~"notices_waiting|notices_given_up"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Notices are not reaching the application: {{ $labels.kind }}."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#notices-are-not-delivered

      - alert: PawlDrift
        expr: max by (job, kind) (pawl_findings{kind!~"unowned_subscription|duplicate_subscription"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Open findings of the kind {{ $labels.kind }}: {{ $value }}."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#drift

      # 0 means never, which is normal for a day. Without an API key there is no
      # reconciliation, and no count of calls to Stripe.
      - alert: PawlReconciliationOverdue
        expr: |
          (
            time() - max by (job) (pawl_reconcile_last_success_timestamp_seconds > 0) > 28 * 3600
            or max by (job) (pawl_reconcile_last_success_timestamp_seconds) == 0
              and on (job) pawl_reconcile_last_success_timestamp_seconds offset 28h
          ) and on (job) pawl_stripe_api_requests_total
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No reconciliation has finished for over a day."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#reconciliation-is-overdue

      # A report gathers for 5 minutes, and has an hour after its period's end.
      - alert: PawlUsageReportsLate
        expr: max by (job) (pawl_usage_report_age_seconds) > 15 * 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Overage is not reaching Stripe, and may miss its invoice."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#usage-reports-are-late

      - alert: PawlStripeCallsFailing
        expr: |
          sum by (job) (increase(pawl_stripe_api_requests_total{result!="ok"}[15m]))
            > sum by (job) (increase(pawl_stripe_api_requests_total{result="ok"}[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Most calls to Stripe's API fail."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#calls-to-stripe-fail

      - alert: PawlCheckoutFailing
        expr: |
          sum by (job) (increase(pawl_checkout_requests_total{result="failed"}[15m]))
            > 0.2 * sum by (job) (increase(pawl_checkout_requests_total[15m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over a fifth of buyers get an error instead of a Checkout."
          runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#calls-to-stripe-fail
