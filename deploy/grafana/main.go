// Grafana writes the dashboards in the folder dashboards. Edit them here, and run `go generate`.
package main

//go:generate go run .

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// A board is a dashboard, without the row that all begin with. The panels of a row share its width equally.
type board struct {
	name, about string
	rows        [][]panel
}

func main() {
	for _, b := range []board{pipeline, billing, tasks} {
		if err := b.write(); err != nil {
			log.Fatalf("%s: %v", b.name, err)
		}
	}
}

func (b board) write() error {
	const gridWidth = 24
	//nolint:staticcheck // Its successor's format needs Grafana 12 or later, and this one loads everywhere.
	builder := dashboard.NewDashboardBuilder("Pawl: "+b.name).
		Uid("pawl-"+strings.ToLower(b.name)).Description(b.about).Tags([]string{"pawl"}).
		Time("now-24h", "now").Refresh("30s").Timezone("utc").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("Pawl").Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{"pawl"}).KeepTime(true).IncludeVars(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Prometheus").Type("prometheus")).
		WithVariable(dashboard.NewQueryVariableBuilder("job").Label("Installation").Datasource(datasource).
			Query(dashboard.StringOrMap{String: new(`label_values(up{job=~"pawl.*"}, job)`)}).Refresh(dashboard.VariableRefreshOnTimeRangeChanged))
	var id uint32
	for _, row := range append([][]panel{health}, b.rows...) {
		for _, p := range row {
			id++
			builder.WithPanel(p(id, gridWidth/uint32(len(row))))
		}
	}
	built, err := builder.Build()
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(built, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join("dashboards", strings.ToLower(b.name)+".json"), append(text, '\n'), 0o644)
}
