// Command codec times dfogen's models and ogen's on the recorded bodies of a folder of scenarios.
//
// Each job goes through all the bodies of a group in turn, so that no single
// one stays in the processor's caches or its branch predictor. The jobs take
// turns in short rounds, and each pays for collecting its own garbage.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/go-faster/jx"

	"generated/ogen"
	"generated/ours/codec"
	"generated/ours/strict"
	"generated/ours/wire"
)

var (
	rounds  = flag.Int("rounds", 9, "how many turns each job gets")
	turn    = flag.Duration("turn", 60*time.Millisecond, "the processor time of one turn")
	profile = flag.String("cpuprofile", "", "write a CPU profile to this file")
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// bodies returns the distinct successful replies to a path, as compact as the server sends them.
func bodies(path string) (all [][]byte) {
	names, err := filepath.Glob(filepath.Join(flag.Arg(0), "*.json"))
	check(err)
	for _, name := range names {
		text, err := os.ReadFile(name)
		check(err)
		var record struct {
			Exchanges []struct {
				Request  struct{ Path string }
				Response struct {
					Status int
					JSON   json.RawMessage
				}
			}
		}
		check(json.Unmarshal(text, &record))
		for _, e := range record.Exchanges {
			built := e.Response.Status == http.StatusOK || e.Response.Status == http.StatusCreated
			if e.Request.Path == path && built && e.Response.JSON != nil {
				var compact bytes.Buffer
				check(json.Compact(&compact, e.Response.JSON))
				all = append(all, compact.Bytes())
			}
		}
	}
	slices.SortFunc(all, bytes.Compare)
	return slices.CompactFunc(all, bytes.Equal)
}

// processorTime counts every thread, and so the collector's background work too.
func processorTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// timing is the cost of one body.
type timing struct{ micros, allocations float64 }

func (t timing) String() string { return fmt.Sprintf("%.1f µs, %.0f", t.micros, t.allocations) }

// medians times jobs that each take the index of one of n bodies.
func medians(n int, jobs ...func(i int)) []timing {
	pass := func(job func(int)) {
		for i := range n {
			job(i)
		}
	}
	micros := make([][]float64, len(jobs))
	for range *rounds {
		for j, job := range jobs {
			runtime.GC()
			done, start := 0, processorTime()
			for ; processorTime()-start < *turn; done += 4 * n {
				for range 4 {
					pass(job)
				}
			}
			micros[j] = append(micros[j], (processorTime()-start).Seconds()*1e6/float64(done))
		}
	}
	timings := make([]timing, len(jobs))
	for j, job := range jobs {
		slices.Sort(micros[j])
		timings[j] = timing{micros[j][*rounds/2], testing.AllocsPerRun(3, func() { pass(job) }) / float64(n)}
	}
	return timings
}

type ogenModel[T any] interface {
	*T
	Decode(*jx.Decoder) error
	MarshalJSON() ([]byte, error)
}

// compare prints the rows for the bodies of at least from bytes and fewer than to, of those that both tools accept.
func compare[Ours, Ogen any, P ogenModel[Ogen]](title string, all [][]byte, from, to int, strictCheck func(Ours) error) {
	var (
		data   [][]byte
		ours   []Ours
		theirs []P
		size   int
	)
	for _, body := range all {
		var model Ours
		peer := P(new(Ogen))
		if len(body) >= from && len(body) < to && peer.Decode(jx.DecodeBytes(body)) == nil &&
			codec.Unmarshal(body, &model) == nil && strictCheck(model) == nil {
			data, ours, theirs, size = append(data, body), append(ours, model), append(theirs, peer), size+len(body)
		}
	}
	if data == nil {
		log.Fatalf("there are no %s that both tools accept", title)
	}
	encoded := func(_ []byte, err error) { check(err) }
	t := medians(len(data),
		func(i int) { check(codec.Unmarshal(data[i], new(Ours))) },
		func(i int) { check(P(new(Ogen)).Decode(jx.DecodeBytes(data[i]))) },
		func(i int) { encoded(codec.Marshal(ours[i])) },
		func(i int) { encoded(theirs[i].MarshalJSON()) },
		func(i int) { check(strictCheck(ours[i])) },
		func(i int) { check(jx.DecodeBytes(data[i]).Skip()) },
	)
	group := fmt.Sprintf("%s | %d of %.0f KB", title, len(data), float64(size)/float64(len(data))/1000)
	fmt.Printf("| Decode %s | %v | %v | %.2f | %.1f%% | %.2f |\n",
		group, t[0], t[1], t[0].micros/t[1].micros, 100*t[4].micros/t[0].micros, t[5].micros/t[1].micros)
	fmt.Printf("| Encode %s | %v | %v | %.2f | | |\n", group, t[2], t[3], t[2].micros/t[3].micros)
}

func main() {
	flag.Parse()
	if *profile != "" {
		file, err := os.Create(*profile)
		check(err)
		check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}
	fmt.Println("| Work | Bodies, mean size | dfogen: processor time, allocations | ogen | Time ÷ ogen | Strict check adds | Skipping with jx ÷ ogen |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- |")
	const kb, unbounded = 1000, 1 << 30
	answers, answer := bodies("/search/resolve"), compare[wire.SearchResolveResponse, ogen.SearchResolveOKApplicationJSON]
	answer("answers under 10 KB", answers, 0, 10*kb, strict.SearchResolveResponse)
	answer("answers of 10 to 45 KB", answers, 10*kb, 45*kb, strict.SearchResolveResponse)
	answer("answers of 45 to 100 KB", answers, 45*kb, 100*kb, strict.SearchResolveResponse)
	answer("answers over 100 KB", answers, 100*kb, unbounded, strict.SearchResolveResponse)
	compare[*wire.Manifest, ogen.Manifest]("manifests", bodies("/datasets"), 0, unbounded, strict.Manifest)
}
