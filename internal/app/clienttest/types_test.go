package clienttest_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

// The Go types are written by hand, so this holds their fields to those of the OpenAPI file.
func TestTheTypesHaveTheAPIsFields(t *testing.T) {
	t.Parallel()
	declared := readStructs()
	spec := must(openapi3.NewLoader().LoadFromFile("../../../schema/openapi.yaml"))
	named := func(name string) *openapi3.Schema { return spec.Components.Schemas[name].Value }
	operation := func(route string) *openapi3.Operation {
		method, path, _ := strings.Cut(route, " ")
		return spec.Paths.Value(path).GetOperation(method)
	}
	body := func(route string) *openapi3.Schema {
		return operation(route).RequestBody.Value.Content.Get("application/json").Schema.Value
	}
	answer := func(route string) *openapi3.Schema {
		return operation(route).Responses.Status(200).Value.Content.Get("application/json").Schema.Value
	}
	// The client reads what a member is shown into an Entitlement too.
	maps.Copy(named("Entitlement").Properties, named("Access").Properties)
	for name, schema := range map[string]*openapi3.Schema{
		"Billing":        named("Billing"),
		"Preview":        named("Preview"),
		"Cancellation":   body("POST /v1/users/{id}/subscription/cancel"),
		"ChangeNotice":   named("ChangeNotice").Properties["data"].Value,
		"PaymentNotice":  named("PaymentNotice").Properties["data"].Value,
		"TrialNotice":    named("TrialNotice").Properties["data"].Value,
		"AccessNotice":   named("AccessNotice").Properties["data"].Value,
		"FindingNotice":  named("FindingNotice").Properties["data"].Value,
		"Change":         named("Change"),
		"Grant":          named("Grant"),
		"Order":          named("Order"),
		"Subscription":   named("Subscription"),
		"Team":           named("Team"),
		"Usage":          named("Usage"),
		"Use":            named("Use"),
		"UsageWindow":    named("UsageWindow"),
		"UsageNotice":    named("UsageNotice").Properties["data"].Value,
		"WorkDay":        named("WorkDay"),
		"ManualGrant":    body("PUT /v1/users/{id}/grants/{key}"),
		"Protection":     body("PUT /v1/subscriptions/{id}/protection"),
		"Catalog":        answer("GET /v1/plans"),
		"Checkout":       answer("POST /v1/checkout"),
		"Erasure":        answer("POST /v1/users/{id}/erasure"),
		"TaskResult":     answer("GET /v1/users/{id}/task-requests/{request_id}"),
		"TaskSuggestion": answer("GET /v1/users/{id}/task-suggestions").Properties["suggestions"].Value,
	} {
		declared.compare(t, name, schema)
	}
}

// structs holds the client's struct types by name. They are read from its source, since this module cannot import it.
type structs map[string]*ast.StructType

func readStructs() structs {
	found := structs{}
	for _, path := range must(filepath.Glob(filepath.Join(clientDir, "*.go"))) {
		for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), path, nil, 0))) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				found[spec.Name.Name], _ = spec.Type.(*ast.StructType)
			}
		}
	}
	return found
}

// fields returns the type of each field by its JSON name, less any * and [].
func (s structs) fields(name string) map[string]string {
	found := map[string]string{}
	for _, field := range s[name].Fields.List {
		fieldType := strings.TrimLeft(types.ExprString(field.Type), "*[]")
		if len(field.Names) == 0 {
			maps.Copy(found, s.fields(fieldType))
			continue
		}
		tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
		jsonName, _, _ := strings.Cut(tag.Get("json"), ",")
		found[jsonName] = fieldType
	}
	return found
}

// compare also compares the structs that the fields hold.
func (s structs) compare(t *testing.T, name string, schema *openapi3.Schema) {
	if schema.Items != nil {
		schema = schema.Items.Value
	}
	if len(schema.OneOf) > 0 { // An object, or null.
		schema = schema.OneOf[0].Value
	}
	if len(schema.Properties) == 0 {
		return
	}
	if s[name] == nil {
		t.Fatalf("the API has an object where the client has %s, which is no struct", name)
	}
	fields := s.fields(name)
	got := slices.Sorted(maps.Keys(fields))
	want := slices.Sorted(maps.Keys(schema.Properties))
	if !slices.Equal(got, want) {
		t.Errorf("%s has the fields %v, and the API has %v", name, got, want)
		return
	}
	for field, fieldType := range fields {
		s.compare(t, fieldType, schema.Properties[field].Value)
	}
}
