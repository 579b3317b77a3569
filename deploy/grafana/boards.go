package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

const (
	ofStripe = `stream="stripe"`
	ofTasks  = `stream="tasks"`
)

// health is the first row of every board.
var health = []panel{
	tile("Critical alerts", "Those that fire now. The Pipeline board names them.", whole, firing("critical"), 1),
	tile("Warnings", "Those that fire now. The Pipeline board names them.", whole, firing("warning"), 1),
	tile("Concerns", "What `pawl status` lists, each with its remedy.", whole, "sum("+concerns.expr+" > bool 0)", 1),
	single("Instances", "Those that Prometheus reaches.", whole, line{expr: "sum(" + series("up") + ") or vector(0)"},
		dashboard.Threshold{Color: "red"},
		dashboard.Threshold{Color: "green", Value: new(1.0)}),
}

var pipeline = board{"Pipeline", "Are events coming in, and are they being applied?", [][]panel{
	{
		chart("Firing alerts", "Each has a runbook, and a tile on this board or on Billing.", units.Short, gauge(series("ALERTS", `alertstate="firing"`), "alertname")),
		chart("Concerns by kind", "`pawl status` gives each one's remedy.", units.Short, nonzero(concerns)),
	},
	{
		tile("Instances down", "Those that Prometheus does not reach.", whole, "sum(1 - "+series("up")+")", 1),
		tile("Without PostgreSQL", "Instances that cannot reach the database.", whole, "sum(1 - "+series("pawl_database_up")+")", 1),
		tile("Without NATS", "Instances that cannot reach the streams.", whole, "sum(1 - "+series("pawl_nats_up")+")", 1),
		tile("Unowned partitions", "Nobody applies their events.", whole, "sum(1 - "+gauge(series("pawl_partition_owned"), "stream", "partition").expr+")", 1),
		oldestWaiting(),
		deadLetters,
	},
	{
		tile("Events turned away", "They got a 503 in the last 5 minutes.", whole,
			"ceil("+within("5m", series("pawl_ingress_requests_total", `result=~"busy|stream_full|unavailable"`))+")", 1),
		tile("Bad signatures", "Compared with the events stored in the last hour, on the worst instance.", units.PercentUnit,
			"max("+webhooks(`result=~"(bad|stale|future)_signature"`)+" / clamp_min("+webhooks(`result="stored"`)+", 1))", 0.1),
		tile("Fullest stream", "A full stream refuses events.", units.PercentUnit, "max("+streamSpace+")", 0.8),
		concern("Cannot store", "NATS answers, but cannot write.", "cannot_store"),
		tile("Gaps", "Times in the last hour that a stream was found to have lost messages.", whole, recentGaps(), 1),
		tile("Rival streams", "Other streams that feed this database.", whole, "max("+series("pawl_stream_rivals")+")", 1),
	},
	{
		concern("Events missing", "They were lost or ignored, and no catch-up has covered them.", "lost_events|wrong_mode"),
		concern("Database went back", "A restore or a failover lost the newest writes.", "rewound"),
		concern("Held up", "A lock or a trigger is in the way of some users.", "held_events|held_rows"),
		concern("Failing jobs", "A background job keeps failing.", "job_failing"),
	},
	{
		bars("Stored", "Events taken in over HTTP, and now on disk.", series("pawl_ingress_requests_total", `result="stored"`), "stream"),
		refusals(),
	},
	{timeToAcknowledge(), timeToApply()},
	{outcomes(), backlog()},
	{
		chart("Age of the backlog", "How long each partition's oldest event has waited.", units.Seconds, nonzero(gauge(series("pawl_partition_backlog_age_seconds"), "stream", "partition"))),
		chart("Partitions held", "They should be spread evenly over the consumers.", units.Short, gauge(series("pawl_consumer_owned_partitions"), "instance", "stream")),
		chart("Stream space", "Applied events are purged from 70%. A full stream refuses new ones.", units.PercentUnit,
			gauge(streamSpace, "stream")),
	},
	{
		chart("Events per batch", "Batches grow with the load.", units.Short, line{
			"{{stream}}", perSecond(series("pawl_consumer_batch_events_sum"), "stream").expr + " / " + perSecond(series("pawl_consumer_batch_events_count"), "stream").expr,
		}),
		bars("Retried batches", "They failed through no fault of their events, mostly on PostgreSQL.", series("pawl_consumer_retries_total"), "stream"),
		bars("API requests", "By HTTP status.", series("pawl_api_requests_total"), "code"),
	},
	{
		chart("Processor", "In cores.", units.Short, perSecond(series("process_cpu_seconds_total"), "instance")),
		chart("Memory", "Resident, with an embedded NATS server if there is one.", units.BytesIEC, gauge(series("process_resident_memory_bytes"), "instance")),
	},
}}

var billing = board{"Billing", "Does everyone who paid have access, and does anyone pay twice?", [][]panel{
	{
		figure("Payers", "As the console counts them.", "max("+series("pawl_payers")+")"),
		figure("Trials", "As the console counts them.", "max("+series("pawl_trials")+")"),
		money("Monthly recurring revenue", "By currency.", "sum by (currency) ("+revenue.expr+")"),
		money("In failing payments", "By currency.", gauge(series("pawl_failing_payments_amount"), "currency").expr),
	},
	{
		tile("Since Stripe's last event", "An endpoint that Stripe has disabled is silent.", units.Seconds,
			"time() - max("+series("pawl_stream_last_stored_timestamp_seconds", ofStripe)+")", 24*3600),
		tile("Since the last reconciliation", "Unknown without an API key, and until the first is overdue.", units.Seconds, sinceReconciliation(), 28*3600),
		tile("Failed calls to Stripe", "In the last 15 minutes.", units.PercentUnit, share("pawl_stripe_api_requests_total", `result!="ok"`), 0.5),
		tile("Failed checkouts", "In the last 15 minutes.", units.PercentUnit, share("pawl_checkout_requests_total", `result="failed"`), 0.2),
	},
	{
		tile("Subscriptions without a user", "Someone pays and has no access.", whole, "max("+series("pawl_findings", `kind="unowned_subscription"`)+")", 1),
		tile("Users who pay twice", "They have several live subscriptions.", whole, "max("+series("pawl_findings", `kind="duplicate_subscription"`)+")", 1),
		tile("Other findings", "The console says what each is about.", whole,
			"sum("+gauge(series("pawl_findings", `kind!~"unowned_subscription|duplicate_subscription"`), "kind").expr+")", 1),
		concern("Notices undelivered", "They are late, or were given up.", "notices_waiting|notices_given_up"),
		tile("Oldest unsent overage", "It must reach Stripe before its invoice.", units.Seconds, "max("+series("pawl_usage_report_age_seconds")+")", 15*60),
		deadLetters,
	},
	{
		chart("Payers and trials", "As the console counts them.", units.Short,
			line{"payers", "max(" + series("pawl_payers") + ")"},
			line{"trials", "max(" + series("pawl_trials") + ")"}),
		chart("Revenue by plan", "Monthly recurring revenue, each in its own currency.", units.Short, revenue),
	},
	{
		figure("Changes", "Of an entitlement, in the time shown.", inRange(series("pawl_billing_changes_total"))),
		figure("Clamps", "Deadlines held at a protected floor, in the time shown.", inRange(series("pawl_billing_clamps_total"))),
		figure("Revocations", "Subscriptions whose payment went back, in the time shown.", inRange(series("pawl_billing_revocations_total"))),
		figure("Ties", "Snapshots that only the event id could order, in the time shown.", inRange(series("pawl_billing_ties_total"))),
	},
	{
		outcomes(ofStripe),
		bars("Changes of entitlement", "By the way they came in. Any from reconcile or catch_up mean missed webhooks.",
			series("pawl_billing_changes_total"), "source"),
	},
	{
		chart("Open findings", "The console says what each is about.", units.Short, nonzero(gauge(series("pawl_findings"), "kind"))),
		bars("Checkout requests", "Each one reused, or sent to the portal, might have been a second charge.",
			series("pawl_checkout_requests_total"), "result"),
	},
	{
		bars("Calls to Stripe", "Retries included.", series("pawl_stripe_api_requests_total"), "result"),
		chart("Fetches waiting", "Objects to be read from Stripe because events left a question open.", units.Short, nonzero(gauge(series("pawl_fetches_pending"), "job"))),
		timeToApply(ofStripe),
	},
}}

var tasks = board{"Tasks", "What becomes of task events? Direct SQL calls are not counted.", [][]panel{
	{
		figure("Applied", "In the time shown.", inRange(series("pawl_task_results_total", `action!="rejected"`))),
		figure("Rejected", "By the rules, in the time shown.", inRange(series("pawl_task_results_total", `action="rejected"`))),
		figure("Repeats", "They got their first result again, in the time shown.", inRange(series("pawl_consumer_events_total", ofTasks, `outcome="duplicate"`))),
		oldestWaiting(ofTasks),
	},
	{
		bars("Results", "Repeats are left out.", series("pawl_task_results_total"), "action"),
		bars("Rejections", "A rise in one code points to a fault in a producer.", series("pawl_task_results_total", `action="rejected"`), "code"),
	},
	{timeToAcknowledge(ofTasks), timeToApply(ofTasks)},
	{refusals(ofTasks), backlog(ofTasks)},
}}

var deadLetters = tile("Dead letters", "Events of either stream that could not be applied.", whole, "max("+series("pawl_dead_letters")+")", 1)

var (
	concerns    = gauge(series("pawl_concerns"), "kind")
	revenue     = gauge(series("pawl_monthly_recurring_revenue"), "plan", "currency")
	streamSpace = series("pawl_stream_bytes") + " / (" + series("pawl_stream_max_bytes") + " > 0)"
)

func firing(severity string) string {
	return "count(" + series("ALERTS", `alertstate="firing"`, `severity="`+severity+`"`) + ") or vector(0)"
}

func concern(title, about, kinds string) panel {
	return tile(title, about, whole, "max("+series("pawl_concerns", `kind=~"`+kinds+`"`)+")", 1)
}

func money(title, about, byCurrency string) panel {
	return single(title, about, whole, line{"{{currency}}", byCurrency + " or on () 0 * max(" + series("pawl_payers") + ")"}, dashboard.Threshold{Color: "text"})
}

// webhooks counts each instance's last hour.
func webhooks(result string) string {
	return "sum by (instance) (increase(" + series("pawl_ingress_requests_total", ofStripe, result) + "[1h]))"
}

// recentGaps counts all the gaps of a young process, since most are found before its first scrape.
func recentGaps() string {
	gaps := series("pawl_consumer_gaps_total")
	young := "time() - " + series("process_start_time_seconds") + " < 3600"
	return "ceil(sum(" + gaps + " and on (instance) " + young + " or increase(" + gaps + "[1h])))"
}

// sinceReconciliation counts from 0, which means never, only if Pawl has an API key and has run for long enough.
func sinceReconciliation() string {
	last := series("pawl_reconcile_last_success_timestamp_seconds")
	due := last + " offset 28h and on () " + series("pawl_stripe_api_requests_total")
	return "time() - max(" + last + " > 0 or " + last + " and on () " + due + ")"
}

// The panels below show both streams, or the one that is matched.

func oldestWaiting(stream ...string) panel {
	return tile("Oldest waiting event", "Stored, and not yet applied.", units.Seconds, "max("+series("pawl_partition_backlog_age_seconds", stream...)+")", 60)
}

func refusals(stream ...string) panel {
	return bars("Refused", "By cause. Senders try again after busy, stream_full and unavailable.",
		series("pawl_ingress_requests_total", append(stream, `result!="stored"`)...), "stream", "result")
}

func timeToAcknowledge(stream ...string) panel {
	return percentiles("Time to acknowledge", "From a request to its answer, any wait for the effect included.", series("pawl_ingress_ack_seconds_bucket", stream...))
}

func timeToApply(stream ...string) panel {
	return percentiles("Time to apply", "From being stored to committing.", series("pawl_consumer_latency_seconds_bucket", stream...))
}

func outcomes(stream ...string) panel {
	return bars("Outcomes", "Stale and duplicate events are normal, and change nothing.", series("pawl_consumer_events_total", stream...), "stream", "outcome")
}

func backlog(stream ...string) panel {
	return chart("Backlog", "Events stored and not yet applied, by partition.", units.Short, nonzero(gauge(series("pawl_partition_backlog_events", stream...), "stream", "partition")))
}
