// Package contacts keeps the emails and names that Stripe's events carry, so that an operator can find a
// buyer by them. No rule reads them. They are personal data: erasure deletes them, and they must never be logged.
package contacts

import (
	"context"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// The fields of a contact, as they are stored.
const (
	Email = "email"
	Name  = "name"
)

// maxTermBytes keeps a term within an index entry, since folding can lengthen text many times over.
const maxTermBytes = 500

// A Batch collects the contacts of one transaction's events. Its zero value is empty.
type Batch struct{ params db.SaveContactsParams }

// Add notes what an event says about its buyer, if anything.
func (b *Batch) Add(e *schema.StripeEvent) {
	// Within a second, the customer's own record is believed over a copy, and a change over the creation.
	var precedence int32
	var contact schema.Contact
	subject, at := "", e.Created
	switch {
	case e.Customer != nil && e.Type == "customer.created":
		subject, contact, precedence = e.Customer.ID, e.Customer.Contact, 1
	case e.Customer != nil:
		subject, contact, precedence = e.Customer.ID, e.Customer.Contact, 2
	case e.Checkout != nil:
		subject, contact, at = e.Checkout.Customer, e.Checkout.Contact, sessionTime(e)
	case e.Purchase != nil:
		if subject, contact, at = e.Purchase.Customer, e.Purchase.Contact, sessionTime(e); subject == "" {
			subject = e.Purchase.ID
		}
	case e.Invoice != nil:
		// Stripe stops updating an invoice's copy when it finalizes the invoice, which may be weeks before this event.
		if subject, contact = e.Invoice.Customer, e.Invoice.Contact; e.Invoice.FinalizedAt != 0 {
			at = e.Invoice.FinalizedAt
		}
	}
	for _, f := range [...]struct{ field, value string }{{Email, contact.Email}, {Name, contact.Name}} {
		term := Fold(f.value)
		if subject == "" || term == "" {
			continue
		}
		p := &b.params
		p.Subjects, p.Fields, p.Texts = append(p.Subjects, subject), append(p.Fields, f.field), append(p.Texts, f.value)
		p.SeenAt, p.Precedences = append(p.SeenAt, int64(at)), append(p.Precedences, precedence)
		p.Terms, p.LastTerms = append(p.Terms, term), append(p.LastTerms, term[strings.LastIndexAny(term, " @")+1:])
	}
}

// sessionTime dates what a buyer typed into Checkout. A fetched session may be years old, so any other report beats it.
func sessionTime(e *schema.StripeEvent) schema.Time {
	if e.Fetched() {
		return 0
	}
	return e.Created
}

// Save stores what was added, unless something newer is stored.
func (b *Batch) Save(ctx context.Context, tx *db.Tx) error {
	if len(b.params.Subjects) == 0 {
		return nil
	}
	return tx.Later.SaveContacts(ctx, b.params)
}

// Fold returns text as a search compares it: "  José  GARCÍA" becomes "jose garcia".
func Fold(text string) string {
	folded := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	return db.Text(strings.Join(strings.Fields(folded), " "), maxTermBytes)
}
