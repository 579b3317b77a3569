package store

// A Source says which way a change came in. It is shown in the change feed.
type Source string

// The sources.
const (
	SourceWebhook    Source = "webhook"
	SourceRetry      Source = "retry"
	SourceCatchUp    Source = "catch_up"
	SourceFetch      Source = "fetch"
	SourceImport     Source = "import"
	SourceReconcile  Source = "reconcile"
	SourceSync       Source = "sync"
	SourceProtection Source = "protection"
	SourceLink       Source = "link"
	SourceGrant      Source = "grant"
	SourceUpgrade    Source = "upgrade"
	SourceDeadline   Source = "deadline"
	SourcePolicy     Source = "policy"
	SourceRepair     Source = "repair"
	SourceRewind     Source = "rewind"
)

// Sources lists them all.
var Sources = []Source{
	SourceWebhook, SourceRetry, SourceCatchUp, SourceFetch, SourceImport, SourceReconcile,
	SourceSync, SourceProtection, SourceLink, SourceDeadline, SourcePolicy, SourceRepair, SourceGrant, SourceUpgrade, SourceRewind,
}

// Why the writer asks for an object to be fetched from Stripe. For a thin
// event, the reason is the event's type.
const (
	FetchTie             = "ambiguous_tie"
	FetchCutList         = "cut_list"
	FetchNoSnapshot      = "no_snapshot"
	FetchNoInvoice       = "no_invoice"
	FetchNoLink          = "no_link"
	FetchNoItems         = "no_items"
	FetchEarlierInvoices = "earlier_invoices"
	FetchDiscount        = "discount"
)

// ThinEventScope marks the fetches that thin events ask for. Their subject is the event's id.
const ThinEventScope = "event"
