package store

import (
	"fmt"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// An Override is an operator's word about one subscription, customer, purchase or user.
type Override struct {
	// Exactly one of these four is set. A purchase goes by its Checkout session's id.
	Subscription string
	Customer     string
	Purchase     string
	User         string

	// Protect sets a subscription's protection and Unprotect lifts it.
	Protect   *rules.Protection
	Unprotect bool
	// Link sets the owner, and Unlink leaves that to the events again.
	Link   string
	Unlink bool
	// MakeCurrent makes a live subscription its user's current one.
	MakeCurrent bool
	// GrantKey names one of the user's manual grants. Grant replaces it or, if nil, removes it.
	GrantKey string
	Grant    *rules.ManualGrant
	// GiftAt, if set, makes Protect or Grant a gift: it is left out if it would take anything away from that moment on.
	GiftAt schema.Time
}

// Lowers reports whether the override is a gift that would lower this protection's floor.
func (o Override) Lowers(held *rules.Protection) bool {
	isGift := o.GiftAt != 0 && o.Protect != nil
	return isGift && held.LosesBy(o.Protect, o.GiftAt)
}

// Lessens reports whether the override is a gift that would replace a better grant of this user's.
func (o Override) Lessens(user *rules.User, catalog rules.Catalog) bool {
	isGift := o.GiftAt != 0 && o.Grant != nil
	return isGift && user.LosesBy(catalog, o.GrantKey, *o.Grant, o.GiftAt)
}

// A Difference is a stored value that the facts would have otherwise.
type Difference struct {
	Table   string `json:"table"`
	ID      string `json:"id"`
	Field   string `json:"field"`
	Stored  string `json:"stored"`
	Derived string `json:"derived"`
	// BelowFloor marks a protected deadline that is stored below its floor.
	BelowFloor bool `json:"below_floor,omitzero"`
	// Stored and Derived are for display. If the field is a time, these are its values, and zero means none.
	StoredTime  schema.Time `json:"-"`
	DerivedTime schema.Time `json:"-"`
}

// Compare lists the fields, by their JSON names, in which two structs differ.
func Compare[T any](table, id string, stored, derived T) (differences []Difference) {
	a := reflect.ValueOf(stored)
	b := reflect.ValueOf(derived)
	for _, field := range reflect.VisibleFields(a.Type()) {
		was := a.FieldByIndex(field.Index)
		is := b.FieldByIndex(field.Index)
		d := Difference{Table: table, ID: id, Field: field.Tag.Get("json"), Stored: show(was), Derived: show(is)}
		if !field.Anonymous && d.Stored != d.Derived {
			d.StoredTime = timeIn(was)
			d.DerivedTime = timeIn(is)
			differences = append(differences, d)
		}
	}
	return differences
}

func timeIn(field reflect.Value) schema.Time {
	switch value := field.Interface().(type) {
	case schema.Time:
		return value
	case *time.Time:
		return schema.TimeOf(value)
	}
	return 0
}

func show(value reflect.Value) string {
	value = reflect.Indirect(value)
	if !value.IsValid() || value.Kind() == reflect.String && value.IsZero() {
		return "none"
	}
	if t, ok := value.Interface().(time.Time); ok {
		return t.UTC().Format(time.RFC3339)
	}
	if kind := value.Kind(); kind == reflect.Map || kind == reflect.Slice {
		if text, err := json.Marshal(value.Interface(), json.Deterministic(true)); err == nil {
			return string(text)
		}
	}
	return fmt.Sprint(value.Interface())
}
