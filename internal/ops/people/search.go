package people

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/contacts"
	"github.com/pawl/pawl/internal/db"
)

// Found is the result of a search.
type Found struct {
	People []Person
	More   bool
	// ByWholeEmail says that the text is their whole email. Those whose email only begins with it are then left out.
	ByWholeEmail bool
}

// Search returns up to limit people whose email, domain, name or last name begins with the text.
func Search(ctx context.Context, q *db.Queries, text string, limit int) (Found, error) {
	var found Found
	prefix := contacts.Fold(AddressIn(text))
	if prefix == "" {
		return found, nil
	}
	hits, err := q.SearchContacts(ctx, prefix, int32(2*limit+1)) // A person may match by both email and name.
	if err != nil {
		return found, fmt.Errorf("search the contacts: %w", err)
	}
	isWhole := func(hit db.SearchContactsRow) bool { return hit.Found == prefix }
	found.ByWholeEmail = strings.Contains(prefix, "@") && slices.ContainsFunc(hits, isWhole)

	var users, unowned []string
	for _, hit := range hits {
		listed := slices.Contains(users, hit.UserID) || hit.UserID == "" && slices.Contains(unowned, hit.Subject)
		switch {
		case listed, found.ByWholeEmail && !isWhole(hit):
		case len(users)+len(unowned) == limit:
			found.More = true
		case hit.UserID == "":
			unowned = append(unowned, hit.Subject)
		default:
			users = append(users, hit.UserID)
		}
	}
	buyers, err := Buyers(ctx, q, unowned...)
	if err != nil {
		return found, err
	}
	owners, err := Users(ctx, q, users...)
	found.People = slices.Concat(buyers, owners)
	return found, err
}

// AddressIn drops what comes along when an address is copied from a mail: "Name <address>", "mailto:", the @ before a domain,
// or the punctuation after it.
func AddressIn(text string) string {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "@") {
		text = strings.TrimRight(text, ",;.")
	}
	if open := strings.LastIndexByte(text, '<'); open >= 0 && strings.HasSuffix(text, ">") && strings.Contains(text[open:], "@") {
		text = strings.TrimSpace(text[open+1 : len(text)-1])
	}
	return strings.TrimPrefix(strings.TrimPrefix(text, "mailto:"), "@")
}
