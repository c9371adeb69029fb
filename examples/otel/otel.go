// Package otel shows how a service traces its DFO calls with OpenTelemetry. It is
// a module of its own, so that the SDK does not depend on OpenTelemetry. Copy it.
package otel

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/dfogen/dfogen/runtime/dfo"
)

// Transport returns a transport for [Options]. It pings an idle HTTP/2 connection, as the
// client's default transport does. Without that, a connection that has gone silent stays in use.
func Transport() http.RoundTripper {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.HTTP2 = &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 5 * time.Second}
	return base
}

// Options gives a client a span for each request to the API, named for its
// operation, and adds what the hooks report as events on the caller's span:
//
//	client, err := dfo.New(otel.Options(provider, otel.Transport())...)
func Options(provider trace.TracerProvider, base http.RoundTripper) []dfo.Option {
	traced := otelhttp.NewTransport(base,
		otelhttp.WithTracerProvider(provider),
		otelhttp.WithSpanNameFormatter(func(_ string, r *http.Request) string {
			if e, _ := dfo.ExchangeFrom(r.Context()); e.Operation != "" {
				return "dfo " + e.Operation
			}
			return "dfo " + r.Method
		}),
		// A span holds its request's whole URL, and whoever reads a signed storage URL can download the file.
		otelhttp.WithFilter(func(r *http.Request) bool {
			e, _ := dfo.ExchangeFrom(r.Context())
			return !e.Storage
		}),
	)
	return []dfo.Option{
		dfo.WithHTTPClient(&http.Client{Transport: traced}),
		dfo.WithHooks(dfo.Hooks{Request: func(ctx context.Context, e dfo.Exchange) {
			trace.SpanFromContext(ctx).AddEvent("dfo.request", trace.WithAttributes(
				attribute.String("dfo.operation", e.Operation),
				attribute.String("url.template", e.Route),
				attribute.Int("dfo.attempt", e.Attempt),
				attribute.Int("http.response.status_code", e.Status),
				attribute.Float64("dfo.seconds", e.Duration.Seconds()),
				attribute.String("dfo.trace_id", e.TraceID),
				attribute.Bool("dfo.storage", e.Storage),
				attribute.Bool("dfo.cache_hit", e.CacheHit),
			))
		}}),
	}
}
