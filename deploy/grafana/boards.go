package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

const (
	ofStripe = `stream="stripe"`
	ofTasks  = `stream="tasks"`
)

var pipeline = board{"Pipeline", "Are events coming in, and are they being applied?", [][]panel{
	{
		tile("Instances", "Those that Prometheus reaches.", units.Short, "sum("+series("up")+")"),
		tile("Without PostgreSQL", "Instances that cannot reach the database.", units.Short, "sum(1 - "+series("pawl_database_up")+")", 1),
		tile("Without NATS", "Instances that cannot reach the streams.", units.Short, "sum(1 - "+series("pawl_nats_up")+")", 1),
		tile("Unowned partitions", "Nobody applies their events.", units.Short, "sum(1 - "+gauge(series("pawl_partition_owned"), "stream", "partition").expr+")", 1),
		oldestWaiting(), deadLetters,
	},
	{
		chart("Stored", "Events taken in over HTTP, and now on disk.", units.OpsPerSecond, perSecond(series("pawl_ingress_requests_total", `result="stored"`), "stream")),
		refusals(),
	},
	{timeToAcknowledge(), timeToApply()},
	{outcomes(), backlog()},
	{
		chart("Age of the backlog", "How long each partition's oldest event has waited.", units.Seconds, gauge(series("pawl_partition_backlog_age_seconds"), "stream", "partition")),
		chart("Partitions held", "They should be spread evenly over the consumers.", units.Short, gauge(series("pawl_consumer_owned_partitions"), "instance", "stream")),
		chart("Stream space", "Applied events are purged from 70%. A full stream refuses new ones.", units.PercentUnit,
			gauge(series("pawl_stream_bytes")+" / "+series("pawl_stream_max_bytes"), "stream")),
	},
	{
		chart("Events per batch", "Batches grow with the load.", units.Short, line{
			"{{stream}}", perSecond(series("pawl_consumer_batch_events_sum"), "stream").expr + " / " + perSecond(series("pawl_consumer_batch_events_count"), "stream").expr,
		}),
		chart("Retried batches", "They failed through no fault of their events, mostly on PostgreSQL.", units.OpsPerSecond, perSecond(series("pawl_consumer_retries_total"), "stream")),
		chart("API requests", "By HTTP status.", units.RequestsPerSecond, perSecond(series("pawl_api_requests_total"), "code")),
	},
	{
		chart("Processor", "In cores.", units.Short, perSecond(series("process_cpu_seconds_total"), "instance")),
		chart("Memory", "Resident, with an embedded NATS server if there is one.", units.BytesIEC, gauge(series("process_resident_memory_bytes"), "instance")),
	},
}}

var billing = board{"Billing", "Does everyone who paid have access, and does anyone pay twice?", [][]panel{
	{
		tile("Since Stripe's last event", "Unknown before the first.", units.Seconds, since(series("pawl_stream_last_stored_timestamp_seconds", ofStripe)), 24*3600),
		tile("Since the last reconciliation", "Unknown before the first.", units.Seconds, since(series("pawl_reconcile_last_success_timestamp_seconds")), 28*3600),
		tile("Subscriptions without a user", "Someone pays and has no access.", units.Short, "max("+series("pawl_findings", `kind="unowned_subscription"`)+")", 1),
		tile("Users who pay twice", "They have several live subscriptions.", units.Short, "max("+series("pawl_findings", `kind="duplicate_subscription"`)+")", 1),
		oldestWaiting(ofStripe), deadLetters,
	},
	{
		tile("Changes", "Of an entitlement, in the time shown.", units.Short, inRange(series("pawl_billing_changes_total"))),
		tile("Clamps", "Deadlines held at a protected floor, in the time shown.", units.Short, inRange(series("pawl_billing_clamps_total"))),
		tile("Revocations", "Subscriptions whose payment went back, in the time shown.", units.Short, inRange(series("pawl_billing_revocations_total"))),
		tile("Ties", "Snapshots that only the event id could order, in the time shown.", units.Short, inRange(series("pawl_billing_ties_total"))),
	},
	{
		outcomes(ofStripe),
		chart("Changes of entitlement", "By the way they came in. Any from reconcile or catch_up mean missed webhooks.", units.OpsPerSecond,
			perSecond(series("pawl_billing_changes_total"), "source")),
	},
	{
		chart("Open findings", "The console says what each is about.", units.Short, gauge(series("pawl_findings"), "kind")),
		chart("Checkout requests", "Each one reused, or sent to the portal, might have been a second charge.", units.RequestsPerSecond,
			perSecond(series("pawl_checkout_requests_total"), "result")),
	},
	{
		chart("Calls to Stripe", "Retries included.", units.RequestsPerSecond, perSecond(series("pawl_stripe_api_requests_total"), "result")),
		chart("Fetches waiting", "Objects to be read from Stripe because events left a question open.", units.Short, gauge(series("pawl_fetches_pending"), "job")),
		timeToApply(ofStripe),
	},
}}

var tasks = board{"Tasks", "What becomes of task events? Direct SQL calls are not counted.", [][]panel{
	{
		tile("Applied", "In the time shown.", units.Short, inRange(series("pawl_task_results_total", `action!="rejected"`))),
		tile("Rejected", "By the rules, in the time shown.", units.Short, inRange(series("pawl_task_results_total", `action="rejected"`))),
		tile("Repeats", "They got their first result again, in the time shown.", units.Short, inRange(series("pawl_consumer_events_total", ofTasks, `outcome="duplicate"`))),
		oldestWaiting(ofTasks),
	},
	{
		chart("Results", "Repeats are left out.", units.OpsPerSecond, perSecond(series("pawl_task_results_total"), "action")),
		chart("Rejections", "A rise in one code points to a fault in a producer.", units.OpsPerSecond, perSecond(series("pawl_task_results_total", `action="rejected"`), "code")),
	},
	{timeToAcknowledge(ofTasks), timeToApply(ofTasks)},
	{refusals(ofTasks), backlog(ofTasks)},
}}

var deadLetters = tile("Dead letters", "Events of either stream that could not be applied.", units.Short, "max("+series("pawl_dead_letters")+")", 1)

// since gives nothing for a timestamp of 0, which means never.
func since(timestamp string) string { return "time() - max(" + timestamp + " > 0)" }

// The panels below show both streams, or the one that is matched.

func oldestWaiting(stream ...string) panel {
	return tile("Oldest waiting event", "Stored, and not yet applied.", units.Seconds, "max("+series("pawl_partition_backlog_age_seconds", stream...)+")", 60)
}

func refusals(stream ...string) panel {
	return chart("Refused", "By cause. Senders try again after busy, stream_full and unavailable.", units.OpsPerSecond,
		perSecond(series("pawl_ingress_requests_total", append(stream, `result!="stored"`)...), "stream", "result"))
}

func timeToAcknowledge(stream ...string) panel {
	return percentiles("Time to acknowledge", "From a request to its answer, any wait for the effect included.", series("pawl_ingress_ack_seconds_bucket", stream...))
}

func timeToApply(stream ...string) panel {
	return percentiles("Time to apply", "From being stored to committing.", series("pawl_consumer_latency_seconds_bucket", stream...))
}

func outcomes(stream ...string) panel {
	return chart("Outcomes", "Stale and duplicate events are normal, and change nothing.", units.OpsPerSecond, perSecond(series("pawl_consumer_events_total", stream...), "stream", "outcome"))
}

func backlog(stream ...string) panel {
	return chart("Backlog", "Events stored and not yet applied, by partition.", units.Short, gauge(series("pawl_partition_backlog_events", stream...), "stream", "partition"))
}
