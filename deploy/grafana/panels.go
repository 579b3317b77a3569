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

// whole is the unit of what is shown without decimals. It writes 1,499 in full, where units.Short would write 1 K.
const whole = units.LocaleFormat

// figure shows a value that is neither good nor bad.
func figure(title, about, expr string) panel {
	return single(title, about, whole, line{expr: expr}, dashboard.Threshold{Color: "text"})
}

// tile shows a value that turns red at alarm. Grafana gives a missing value the first colour, so that is not green.
func tile(title, about, unit, expr string, alarm float64) panel {
	return single(title, about, unit, line{expr: expr},
		dashboard.Threshold{Color: "text"},
		dashboard.Threshold{Color: "green", Value: new(0.0)},
		dashboard.Threshold{Color: "red", Value: &alarm})
}

// single shows each series of a query as it is now.
func single(title, about, unit string, query line, colors ...dashboard.Threshold) panel {
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		builder := stat.NewPanelBuilder().Id(id).Span(width).Height(4).Title(title).Description(about).Unit(unit).Decimals(0).NoValue("unknown").
			Datasource(datasource).WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(query.expr).LegendFormat(query.legend).Instant()).
			GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).Orientation(common.VizOrientationAuto).
			ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
			Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(colors))
		if query.legend != "" {
			builder.TextMode(common.BigValueTextModeValueAndName)
		}
		if unit == units.Seconds {
			builder.Mappings([]dashboard.ValueMapping{{RangeMap: never()}})
		}
		return builder
	}
}

// never names the time since a timestamp of 0, which is over thirty years.
func never() *dashboard.RangeMap {
	mapping := dashboard.NewRangeMap()
	mapping.Options.From = new(1e9)
	mapping.Options.Result.Text = new("never")
	return mapping
}

// chart draws values over time. It marks each point, since a line needs two.
func chart(title, about, unit string, lines ...line) panel {
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		return overTime(title, about, unit, lines...).Id(id).Span(width).FillOpacity(10).ShowPoints(common.VisibilityModeAlways).PointSize(3)
	}
}

// bars draws how often something happened, in whole numbers: as a rate, a small shop's sale would read 0.003 a second.
func bars(title, about, counter string, by ...string) panel {
	// The difference is exact, where increase misses what happens between two bars. It does not hold over a restart.
	exact := fmt.Sprintf("%s - %s offset $__interval >= 0", counter, counter)
	counts := fmt.Sprintf("round(sum by (%s) (%s or increase(%s[$__interval])))", strings.Join(by, ", "), exact, counter)
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		return overTime(title, about, whole, nonzero(line{legendOf(by), counts})).Id(id).Span(width).Interval("5m").Decimals(0).
			DrawStyle(common.GraphDrawStyleBars).FillOpacity(80).ShowPoints(common.VisibilityModeNever).
			Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	}
}

func overTime(title, about, unit string, lines ...line) *timeseries.PanelBuilder {
	builder := timeseries.NewPanelBuilder().Height(8).Title(title).Description(about).Unit(unit).Min(0).NoValue("none").Datasource(datasource).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i, l := range lines {
		builder.WithTarget(prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(l.expr).LegendFormat(l.legend).Range())
	}
	return builder
}

// nonzero keeps the series that are zero out of the legend.
func nonzero(l line) line { return line{l.legend, l.expr + " > 0"} }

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

func within(window, counter string) string { return "sum(increase(" + counter + "[" + window + "]))" }

// inRange counts over the time that the dashboard shows.
func inRange(counter string) string { return "round(" + within("$__range", counter) + ")" }

// share is the part of a counter's last 15 minutes that matches. It is 0 if nothing happened.
func share(metric, matcher string) string {
	return within("15m", series(metric, matcher)) + " / clamp_min(" + within("15m", series(metric)) + ", 1)"
}

func percentiles(title, about, buckets string) panel {
	var lines []line
	for _, percent := range []int{50, 99} {
		lines = append(lines, line{fmt.Sprintf("{{stream}} p%d", percent), fmt.Sprintf("histogram_quantile(0.%d, %s)", percent, perSecond(buckets, "stream", "le").expr)})
	}
	return chart(title, about, units.Seconds, lines...)
}
