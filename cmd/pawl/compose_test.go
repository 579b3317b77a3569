package main

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
)

type composeService struct {
	Extends     struct{ File, Service string }
	Environment map[string]string
}

func readService(t *testing.T, file, name string) composeService {
	text, err := os.ReadFile("../../deploy/" + file)
	if err != nil {
		t.Fatal(err)
	}
	var compose struct{ Services map[string]composeService }
	if err := yaml.Unmarshal(text, &compose); err != nil {
		t.Fatal(err)
	}
	return compose.Services[name]
}

func TestTheComposeFilesPassEverySettingOn(t *testing.T) {
	byImage := []string{"PAWL_LISTEN", "PAWL_PRIVATE_LISTEN", "PAWL_DATA_DIR", "PAWL_PLANS"}
	byCluster := append([]string{"PAWL_DATABASE_URL", "PAWL_NATS_URL", "PAWL_NATS_REPLICAS", "PAWL_NATS_USER", "PAWL_NATS_PASSWORD"}, byImage...)
	for _, container := range []struct {
		file, name string
		fixed      []string
	}{
		{"compose.single.yaml", "pawl", byImage},
		{"compose.yaml", "pawl-1", byCluster},
		{"compose.yaml", "pawl-2", byCluster},
	} {
		own := readService(t, container.file, container.name)
		variables := readService(t, own.Extends.File, own.Extends.Service).Environment
		maps.Copy(variables, own.Environment)
		for _, flag := range kong.Must(&serveCommand{}, kong.DefaultEnvars("PAWL"), kong.NoDefaultHelp()).Model.Flags {
			name := flag.Envs[0]
			if !slices.Contains(container.fixed, name) && !strings.HasPrefix(variables[name], "${"+name+":") {
				t.Errorf("%s: %s does not get %s", container.file, container.name, name)
			}
			delete(variables, name)
		}
		if len(variables) > 0 {
			t.Errorf("%s: these are no settings: %v", container.file, variables)
		}
	}
}
