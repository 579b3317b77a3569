# promtool test rules alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: one instance stops, and later the other
    interval: 1m
    input_series:
      - {series: 'up{job="pawl", instance="a"}', values: 0x20}
      - {series: 'up{job="pawl", instance="b"}', values: 1x9 0x10}
    alert_rule_test:
      - {alertname: PawlDown, eval_time: 9m}
      - alertname: PawlDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl}
            exp_annotations:
              summary: "No Pawl instance answers."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#pawl-is-down

  - name: a restart, and later a stop
    interval: 1m
    input_series:
      - {series: 'up{job="pawl", instance="a"}', values: 1 0 0 1x6 0x10}
      - {series: 'up{job="pawl", instance="b"}', values: 1x20}
    alert_rule_test:
      - {alertname: PawlInstanceDown, eval_time: 2m}
      - alertname: PawlInstanceDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl, instance: a}
            exp_annotations:
              summary: "a does not answer."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#pawl-is-down

  - name: one failed look, and later an outage
    interval: 1m
    input_series:
      - {series: 'pawl_database_up{job="pawl", instance="a"}', values: 1 0 1 1 0x5}
    alert_rule_test:
      - {alertname: PawlDatabaseDown, eval_time: 1m}
      - alertname: PawlDatabaseDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, instance: a}
            exp_annotations:
              summary: "a cannot reach PostgreSQL, so no event is applied."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#postgresql-is-down

  - name: an election, and later an outage
    interval: 1m
    input_series:
      - {series: 'pawl_nats_up{job="pawl", instance="a"}', values: 1 0 1 1 0x5}
    alert_rule_test:
      - {alertname: PawlNATSDown, eval_time: 1m}
      - alertname: PawlNATSDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, instance: a}
            exp_annotations:
              summary: "a cannot reach its streams, so events are refused."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#nats-is-down

  - name: a few 503s, and later a steady run
    interval: 1m
    input_series:
      - {series: 'pawl_ingress_requests_total{job="pawl", instance="a", stream="stripe", result="unavailable"}', values: 0 0 3x12 4+1x10}
      - {series: 'pawl_ingress_requests_total{job="pawl", instance="a", stream="stripe", result="stored"}', values: 0+9x25}
    alert_rule_test:
      - {alertname: PawlEventsNotStored, eval_time: 6m}
      - alertname: PawlEventsNotStored
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, stream: stripe, result: unavailable}
            exp_annotations:
              summary: "Events for the stripe stream keep getting a 503 (unavailable)."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#events-are-not-stored

  - name: a stray forgery among good events, and later a wrong secret on one instance
    interval: 1m
    input_series:
      - {series: 'pawl_ingress_requests_total{job="pawl", instance="a", stream="stripe", result="bad_signature"}', values: 0 1x28 11+10x20}
      - {series: 'pawl_ingress_requests_total{job="pawl", instance="a", stream="stripe", result="stored"}', values: 0+10x29 290x20}
      - {series: 'pawl_ingress_requests_total{job="pawl", instance="b", stream="stripe", result="bad_signature"}', values: 0x50}
      - {series: 'pawl_ingress_requests_total{job="pawl", instance="b", stream="stripe", result="stored"}', values: 0+500x50}
    alert_rule_test:
      - {alertname: PawlSignatureFailures, eval_time: 25m}
      - alertname: PawlSignatureFailures
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, instance: a}
            exp_annotations:
              summary: "a refuses webhooks for their signatures."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#signatures-fail

  - name: a burst that drains, and later a stuck partition that both instances report
    interval: 1m
    input_series:
      - {series: 'pawl_partition_backlog_age_seconds{job="pawl", instance="a", stream="stripe", partition="1"}', values: 0 90 0 0 30+60x6}
      - {series: 'pawl_partition_backlog_age_seconds{job="pawl", instance="b", stream="stripe", partition="1"}', values: 0 90 0 0 30+60x6}
      - {series: 'pawl_partition_backlog_age_seconds{job="pawl", instance="a", stream="stripe", partition="0"}', values: 0x10}
    alert_rule_test:
      - {alertname: PawlBacklogOld, eval_time: 3m}
      - alertname: PawlBacklogOld
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, stream: stripe}
            exp_annotations:
              summary: "Events have waited in the stripe stream for over a minute."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#the-backlog-is-old

  - name: a handover, and later no owner
    interval: 1m
    input_series:
      - {series: 'pawl_partition_owned{job="pawl", instance="a", stream="tasks", partition="1"}', values: 1 0 1 1 0x5}
      - {series: 'pawl_partition_owned{job="pawl", instance="b", stream="tasks", partition="1"}', values: 1 0 1 1 0x5}
      - {series: 'pawl_partition_owned{job="pawl", instance="a", stream="tasks", partition="0"}', values: 1x9}
    alert_rule_test:
      - {alertname: PawlPartitionUnowned, eval_time: 1m}
      - alertname: PawlPartitionUnowned
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, stream: tasks}
            exp_annotations:
              summary: "Nobody applies some partitions of the tasks stream."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-partition-is-unowned

  - name: a stream at 70%, and later at 85%
    interval: 1m
    input_series:
      - {series: 'pawl_stream_bytes{job="pawl", instance="a", stream="stripe"}', values: 700x9 850x10}
      - {series: 'pawl_stream_max_bytes{job="pawl", instance="a", stream="stripe"}', values: 1000x20}
    alert_rule_test:
      - {alertname: PawlStreamNearlyFull, eval_time: 9m}
      - alertname: PawlStreamNearlyFull
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, stream: stripe}
            exp_annotations:
              summary: "The stripe stream is over 80% full."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-stream-is-nearly-full

  - name: a gap in a process that has run for long
    interval: 1m
    input_series:
      - {series: 'pawl_consumer_gaps_total{job="pawl", instance="a", stream="stripe"}', values: 2x9 3x5}
      - {series: 'process_start_time_seconds{job="pawl", instance="a"}', values: -9000x15}
    alert_rule_test:
      - {alertname: PawlStreamGap, eval_time: 9m}
      - alertname: PawlStreamGap
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, stream: stripe}
            exp_annotations:
              summary: "The stripe stream has lost events that may not have been applied."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-stream-has-a-gap

  - name: a gap found before the first scrape
    interval: 1m
    input_series:
      - {series: 'pawl_consumer_gaps_total{job="pawl", instance="a", stream="stripe"}', values: 1x70}
      - {series: 'process_start_time_seconds{job="pawl", instance="a"}', values: 0x70}
    alert_rule_test:
      - alertname: PawlStreamGap
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, stream: stripe}
            exp_annotations:
              summary: "The stripe stream has lost events that may not have been applied."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-stream-has-a-gap
      - {alertname: PawlStreamGap, eval_time: 65m}

  - name: an overlap in a deploy, and later a second embedded stream
    interval: 1m
    input_series:
      - {series: 'pawl_stream_rivals{job="pawl", instance="a", stream="stripe"}', values: 0 1 1 0x6 1x10}
    alert_rule_test:
      - {alertname: PawlRivalStreams, eval_time: 2m}
      - alertname: PawlRivalStreams
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl}
            exp_annotations:
              summary: "Two separate streams feed one database."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#two-streams-feed-one-database

  - name: two dead letters, which both instances report
    interval: 1m
    input_series:
      - {series: 'pawl_dead_letters{job="pawl", instance="a"}', values: 0x4 2x5}
      - {series: 'pawl_dead_letters{job="pawl", instance="b"}', values: 0x4 2x5}
    alert_rule_test:
      - {alertname: PawlDeadLetters, eval_time: 4m}
      - alertname: PawlDeadLetters
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl}
            exp_annotations:
              summary: "Events that could not be applied: 2."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#dead-letters

  - name: a link that comes late, and later one that never comes
    interval: 1m
    input_series:
      - {series: 'pawl_findings{job="pawl", instance="a", kind="unowned_subscription"}', values: 0 1 1 0x6 2x20}
      - {series: 'pawl_findings{job="pawl", instance="b", kind="unowned_subscription"}', values: 0 1 1 0x6 2x20}
    alert_rule_test:
      - {alertname: PawlUnownedSubscription, eval_time: 2m}
      - alertname: PawlUnownedSubscription
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl}
            exp_annotations:
              summary: "Subscriptions that give nobody access: 2."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-payment-has-no-user

  - name: an old subscription that ends a moment late, and later real duplicates
    interval: 1m
    input_series:
      - {series: 'pawl_findings{job="pawl", instance="a", kind="duplicate_subscription"}', values: 0 1 1 0x6 2x20}
      - {series: 'pawl_findings{job="pawl", instance="b", kind="duplicate_subscription"}', values: 0 1 1 0x6 2x20}
    alert_rule_test:
      - {alertname: PawlDuplicateSubscription, eval_time: 2m}
      - alertname: PawlDuplicateSubscription
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl}
            exp_annotations:
              summary: "Users who pay more than once: 2."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-user-pays-twice

  - name: a kind with an alert of its own, and later another
    interval: 1m
    input_series:
      - {series: 'pawl_findings{job="pawl", instance="a", kind="duplicate_subscription"}', values: 1x40}
      - {series: 'pawl_findings{job="pawl", instance="a", kind="live_only_here"}', values: 0x19 2x20}
    alert_rule_test:
      - {alertname: PawlDrift, eval_time: 19m}
      - alertname: PawlDrift
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl, kind: live_only_here}
            exp_annotations:
              summary: "Open findings of the kind live_only_here: 2."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#drift

  - name: a receiver that is down for a deploy, and later for long
    interval: 1m
    input_series:
      - {series: 'pawl_concerns{job="pawl", instance="a", kind="notices_waiting"}', values: 1x4 0x14 1x20}
      - {series: 'pawl_concerns{job="pawl", instance="a", kind="notices_given_up"}', values: 0x40}
      - {series: 'pawl_concerns{job="pawl", instance="a", kind="dead_letters"}', values: 1x40}
    alert_rule_test:
      - {alertname: PawlNoticesUndelivered, eval_time: 19m}
      - alertname: PawlNoticesUndelivered
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl, kind: notices_waiting}
            exp_annotations:
              summary: "Notices are not reaching the application: notices_waiting."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#notices-are-not-delivered

  - name: a few failures, and later a revoked key
    interval: 1m
    input_series:
      - {series: 'pawl_stripe_api_requests_total{job="pawl", instance="a", result="ok"}', values: 0+10x19 190x40}
      - {series: 'pawl_stripe_api_requests_total{job="pawl", instance="a", result="refused"}', values: 0+1x19 29+10x40}
    alert_rule_test:
      - {alertname: PawlStripeCallsFailing, eval_time: 19m}
      - alertname: PawlStripeCallsFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl}
            exp_annotations:
              summary: "Most calls to Stripe's API fail."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#calls-to-stripe-fail

  - name: one failure among many buyers, and later all
    interval: 1m
    input_series:
      - {series: 'pawl_checkout_requests_total{job="pawl", instance="a", result="created"}', values: 0+2x19 38x20}
      - {series: 'pawl_checkout_requests_total{job="pawl", instance="a", result="failed"}', values: 0x9 1x9 3+2x20}
    alert_rule_test:
      - {alertname: PawlCheckoutFailing, eval_time: 19m}
      - alertname: PawlCheckoutFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl}
            exp_annotations:
              summary: "Over a fifth of buyers get an error instead of a Checkout."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#calls-to-stripe-fail

  - name: the concern cannot_store for a moment, and later for long
    interval: 1m
    input_series:
      - {series: 'pawl_concerns{job="pawl", instance="a", kind="cannot_store"}', values: 0 1 0x7 1x10}
    alert_rule_test:
      - {alertname: PawlCannotStore, eval_time: 1m}
      - alertname: PawlCannotStore
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, instance: a}
            exp_annotations:
              summary: "a cannot write events to disk."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#the-disk-is-full

  - name: the concern lost_events for a moment, and later for long
    interval: 1m
    input_series:
      - {series: 'pawl_concerns{job="pawl", instance="a", kind="lost_events"}', values: 0 1 0x7 1x10}
    alert_rule_test:
      - {alertname: PawlEventsMissing, eval_time: 1m}
      - alertname: PawlEventsMissing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, kind: lost_events}
            exp_annotations:
              summary: "Events were lost or ignored (lost_events), and no catch-up has covered them."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#events-are-missing

  - name: the concern rewound
    interval: 1m
    input_series:
      - {series: 'pawl_concerns{job="pawl", instance="a", kind="rewound"}', values: 0 0 1}
    alert_rule_test:
      - {alertname: PawlDatabaseRewound, eval_time: 1m}
      - alertname: PawlDatabaseRewound
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl}
            exp_annotations:
              summary: "The database went back in time, and some changes must be redone by hand."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#the-database-went-back

  - name: the concern held_events for a moment, and later for long
    interval: 1m
    input_series:
      - {series: 'pawl_concerns{job="pawl", instance="a", kind="held_events"}', values: 0 1 0x7 1x10}
    alert_rule_test:
      - {alertname: PawlEventsHeld, eval_time: 1m}
      - alertname: PawlEventsHeld
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl, kind: held_events}
            exp_annotations:
              summary: "Some users keep their old state, because of an obstacle in the database (held_events)."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#events-are-held

  - name: a usage report that goes in time, and then one that does not
    interval: 1m
    input_series:
      - {series: 'pawl_usage_report_age_seconds{job="pawl", instance="a"}', values: 0+60x5 0+60x30}
    alert_rule_test:
      - {alertname: PawlUsageReportsLate, eval_time: 20m}
      - alertname: PawlUsageReportsLate
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: pawl}
            exp_annotations:
              summary: "Overage is not reaching Stripe, and may miss its invoice."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#usage-reports-are-late

  - name: the concern job_failing for a moment, and later for long
    interval: 1m
    input_series:
      - {series: 'pawl_concerns{job="pawl", instance="a", kind="job_failing"}', values: 0 1 0x7 1x10}
    alert_rule_test:
      - {alertname: PawlJobFailing, eval_time: 1m}
      - alertname: PawlJobFailing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, job: pawl}
            exp_annotations:
              summary: "A background job keeps failing."
              runbook_url: https://github.com/pawl/pawl/blob/main/docs/runbooks.md#a-job-keeps-failing
