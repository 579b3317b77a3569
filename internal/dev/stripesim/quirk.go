package stripesim

import "slices"

// A Quirk is the other way in which Stripe may behave, where nobody has seen which is true.
type Quirk int

const (
	DebitsWait                 Quirk = iota // pending_if_incomplete takes a bank debit, and the change waits for its money.
	DebitsArePastDue                        // A subscription is past due while the debit for a change is on its way.
	UpdatesKeepWaiting                      // A pending update outlasts the removal of an item, and a cancellation.
	PreviewsAreDatedNow                     // Even that of a renewal.
	SchedulesBlockPreviews                  // A subscription with a schedule gets none.
	CancelingStopsAllRetries                // Also those of the customer's other subscriptions.
	CheckoutInvoicesArePayable              // The invoice that a declined card left, while its session is open.
	IntervalsRestart                        // Another interval moves the anchor in flexible mode too.
	AuthenticationCounts                    // An attempt that stops at 3-D Secure is counted.
	LastInvoicesAreHeld                     // The invoice that a cancellation makes stays a draft, with automatic collection off.
)

// SetQuirks replaces the account's quirks. At first it has none.
func (a *Account) SetQuirks(quirks ...Quirk) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.quirks = quirks
}

func (a *Account) has(quirk Quirk) bool { return slices.Contains(a.quirks, quirk) }
