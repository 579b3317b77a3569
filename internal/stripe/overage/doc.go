// Package overage sends use beyond a limit to Stripe's meters. It never bills twice, and is never silently short.
//
// A use adds its excess to an open report, a row of pawl.usage_reports, in the application's own transaction.
//
//	open ──5 minutes, the period's end, or Flush──▶ sealed ──▶ sent, or abandoned
//
// A sealed report never changes, so any number of processes may send it (reporter.go). Two things that
// a report keeps from its first use on stop it from counting twice, even in a restored database (send.go):
//
//   - Its id is the event's identifier, which Stripe remembers for a day.
//   - Its first use is the event's timestamp, so after that day one minute of the meter's summary shows whether it arrived.
//
// Where that is unclear, the customer is not billed. Reconciliation then finds the difference (audit.go).
package overage
