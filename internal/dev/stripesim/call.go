package stripesim

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	defaultPageSize = 10
	maxPageSize     = 100
	maxElements     = 100
)

// call is one request to the API. Reading a bad parameter records the first such error in err.
type call struct {
	id   string // From the path.
	path string
	form url.Values
	view view
	err  error
}

func (c *call) reject(err error) { c.err = cmp.Or(c.err, err) }

// checkNames refuses a parameter whose name, up to any bracket, is not among the allowed ones.
func (c *call) checkNames(allowed string) error {
	names := strings.Fields(allowed)
	for key := range c.form {
		if name, _, _ := strings.Cut(key, "["); name != "expand" && !slices.Contains(names, name) {
			return unknown(name)
		}
	}
	return nil
}

func (c *call) required(name string) string {
	if c.form.Get(name) == "" {
		c.reject(missing(name))
	}
	return c.form.Get(name)
}

// scope is an object among the parameters, such as phases[0]. The empty one is the request itself.
type scope string

// of names one of its fields.
func (s scope) of(field string) string {
	if s == "" {
		return field
	}
	return string(s) + "[" + field + "]"
}

// has reports whether a parameter was sent, or any part of it.
func (c *call) has(name string) bool {
	for param := range c.form {
		if param == name || strings.HasPrefix(param, name+"[") {
			return true
		}
	}
	return false
}

// elements returns the objects of an array.
func (c *call) elements(name string) (all []scope) {
	for i := 0; c.has(fmt.Sprintf("%s[%d]", name, i)); i++ {
		if i == maxElements {
			c.reject(refuse("Array %s exceeded the maximum of %d elements.", name, maxElements).about(name))
			break
		}
		all = append(all, scope(fmt.Sprintf("%s[%d]", name, i)))
	}
	return all
}

// oneOf reads a parameter that has a fixed set of values. It is empty if left out or wrong.
func (c *call) oneOf(name string, values ...string) string {
	value := c.form.Get(name)
	if c.form.Has(name) && !slices.Contains(values, value) {
		c.reject(refuse("Invalid %s: must be one of %s.", name, strings.Join(values, ", ")).about(name))
		return ""
	}
	return value
}

// optional reads a parameter that may be left out, but not sent empty.
func (c *call) optional(name string, maxLength int) string {
	if c.form.Has(name) && c.form.Get(name) == "" {
		c.reject(refuse("You passed an empty string for '%s', which cannot be unset.", name).withCode("parameter_invalid_empty").about(name))
	}
	return c.clearable(name, maxLength)
}

// clearable reads a text that may be sent empty, to unset it.
func (c *call) clearable(name string, maxLength int) string {
	value := c.form.Get(name)
	if utf8.RuneCountInString(value) > maxLength {
		c.reject(refuse("Invalid string: %s must be at most %d characters.", name, maxLength).about(name))
	}
	return value
}

func (c *call) url(name string) string {
	value := c.optional(name, 5000)
	if parsed, err := url.Parse(value); value != "" && (err != nil || parsed.Scheme == "") {
		c.reject(refuse("Not a valid URL").withCode("url_invalid").about(name))
	}
	return value
}

// number reads an integer within bounds. It is zero if left out.
func (c *call) number(name string, least, most int64) int64 {
	if !c.form.Has(name) {
		return 0
	}
	n, err := strconv.ParseInt(c.form.Get(name), 10, 64)
	if err != nil || n < least || n > most {
		c.reject(refuse("Invalid integer: %s must be between %d and %d.", name, least, most).withCode("parameter_invalid_integer").about(name))
		return 0
	}
	return n
}

func (c *call) time(name string) time.Time {
	const year9999 = 253402300799
	return when(c.form.Has(name), time.Unix(c.number(name, 0, year9999), 0).UTC())
}

// strings reads an array, sent as name[]=… or as name[0]=….
func (c *call) strings(name string) []string {
	all := slices.Clone(c.form[name+"[]"])
	for i := 0; c.form.Has(fmt.Sprintf("%s[%d]", name, i)); i++ {
		all = append(all, c.form.Get(fmt.Sprintf("%s[%d]", name, i)))
	}
	return all
}

func (c *call) metadata(name string) Metadata {
	metadata := Metadata{}
	for param := range c.form {
		key, ok := strings.CutPrefix(param, name+"[")
		if key = strings.TrimSuffix(key, "]"); !ok || c.form.Get(param) == "" {
			continue
		}
		metadata[key] = c.optional(param, 500)
		if utf8.RuneCountInString(key) > 40 || len(metadata) > 50 {
			c.reject(refuse("Metadata can have up to 50 keys of up to 40 characters.").about(name))
		}
	}
	return metadata
}

// editedMetadata applies an update's metadata, in which an empty value removes its key.
func (c *call) editedMetadata(old Metadata) Metadata {
	metadata := c.metadata("metadata")
	for key, value := range old {
		if !c.form.Has("metadata") && !c.form.Has("metadata["+key+"]") {
			metadata[key] = value
		}
	}
	return metadata
}

// allows reports whether value passes the filter of that name, if there is one.
func (c *call) allows(name, value string) bool {
	return !c.form.Has(name) || c.form.Get(name) == value
}

// createdFilter reads created[gte] and its kin.
func (c *call) createdFilter() func(time.Time) bool {
	at, gt, gte, lt, lte := c.time("created"), c.time("created[gt]"), c.time("created[gte]"), c.time("created[lt]"), c.time("created[lte]")
	return func(t time.Time) bool {
		return (at.IsZero() || t.Equal(at)) && t.After(gt) && !t.Before(gte) && (lt.IsZero() || t.Before(lt)) && (lte.IsZero() || !t.After(lte))
	}
}

// page answers with one page of a table, newest first.
func page[T any](c *call, t *table[T], keep func(*T) bool, write func(*T, view) any) (any, error) {
	limit := int(cmp.Or(c.number("limit", 1, maxPageSize), defaultPageSize))
	next, direction := len(t.rows)-1, -1
	for param, way := range map[string]int{"starting_after": -1, "ending_before": +1} {
		if c.form.Has(param) {
			at, ok := t.index[c.form.Get(param)]
			if !ok {
				c.reject(badReference(param, "object", c.form.Get(param)))
			}
			next, direction = at+way, way
		}
	}
	if c.form.Has("starting_after") && c.form.Has("ending_before") {
		c.reject(refuse("You may only specify one of these parameters: ending_before, starting_after.").about("ending_before"))
	}
	if c.err != nil {
		return nil, c.err
	}

	v, _ := c.view.into("data")
	list := wireList{Object: "list", URL: c.path}
	for ; next >= 0 && next < len(t.rows) && !list.HasMore; next += direction {
		switch row := t.rows[next]; {
		case !keep(row):
		case len(list.Data) == limit:
			list.HasMore = true
		default:
			list.Data = append(list.Data, write(row, v))
		}
	}
	if direction > 0 {
		slices.Reverse(list.Data)
	}
	return list, nil
}

// pageOf answers with one page of the parts of an object, in their own order.
func pageOf[T any](c *call, parts []T, id func(T) string, write func(view, T) any) (any, error) {
	var t table[T]
	for _, part := range slices.Backward(parts) {
		t.add(id(part), &part)
	}
	return page(c, &t, func(*T) bool { return true }, func(part *T, v view) any { return write(v, *part) })
}
