package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// A panel waits to be told its place on a board.
type panel func(id, width uint32) cog.Builder[dashboard.Panel]

// A line is a query, and the name that its series get in a legend.
type line struct{ legend, expr string }

// tile shows one figure as it is now. It turns red at alarm, if one is given.
func tile(title, about, unit, expr string, alarm ...float64) panel {
	steps := []dashboard.Threshold{{Color: "text"}}
	for _, value := range alarm {
		steps = []dashboard.Threshold{{Color: "green"}, {Color: "red", Value: &value}}
	}
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		return stat.NewPanelBuilder().Id(id).Span(width).Height(4).Title(title).Description(about).Unit(unit).Decimals(0).NoValue("unknown").
			Datasource(datasource).WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(expr).Instant()).
			GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).Orientation(common.VizOrientationAuto).
			ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
			Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps))
	}
}

func chart(title, about, unit string, lines ...line) panel {
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		builder := timeseries.NewPanelBuilder().Id(id).Span(width).Height(8).Title(title).Description(about).Unit(unit).Min(0).
			Datasource(datasource).FillOpacity(10).ShowPoints(common.VisibilityModeNever).
			Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
			Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
		for i, l := range lines {
			builder.WithTarget(prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(l.expr).LegendFormat(l.legend).Range())
		}
		return builder
	}
}

// series selects a metric of the chosen installation.
func series(metric string, matchers ...string) string {
	return metric + "{" + strings.Join(append([]string{`job="$job"`}, matchers...), ", ") + "}"
}

func legendOf(labels []string) string { return "{{" + strings.Join(labels, "}} {{") + "}}" }

// gauge is for what describes the whole installation. Every instance reports it, so a sum would count it several times.
func gauge(selector string, by ...string) line {
	return line{legendOf(by), fmt.Sprintf("max by (%s) (%s)", strings.Join(by, ", "), selector)}
}

func perSecond(counter string, by ...string) line {
	return line{legendOf(by), fmt.Sprintf("sum by (%s) (rate(%s[$__rate_interval]))", strings.Join(by, ", "), counter)}
}

// inRange counts over the time that the dashboard shows.
func inRange(counter string) string { return "sum(increase(" + counter + "[$__range]))" }

func percentiles(title, about, buckets string) panel {
	var lines []line
	for _, percent := range []int{50, 99} {
		lines = append(lines, line{fmt.Sprintf("{{stream}} p%d", percent), fmt.Sprintf("histogram_quantile(0.%d, %s)", percent, perSecond(buckets, "stream", "le").expr)})
	}
	return chart(title, about, units.Seconds, lines...)
}
