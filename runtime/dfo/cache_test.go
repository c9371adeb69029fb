package dfo_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

func cachedFile(root, id string) string {
	return filepath.Join(root, "v1/dfo/cache1/files/sha256", strings.TrimPrefix(digestOf(fileOf(id)), "sha256:"))
}

// sameRows reports whether two datasets are equal apart from how and when their files arrived.
func sameRows(a, b *dfo.Dataset) bool {
	timeless := func(d dfo.Dataset) dfo.Dataset {
		d.FromCache, d.Stale, d.FetchedAt, d.Members = false, false, time.Time{}, slices.Clone(d.Members)
		for i := range d.Members {
			d.Members[i].FromCache, d.Members[i].FetchedAt = false, time.Time{}
		}
		return d
	}
	return reflect.DeepEqual(timeless(*a), timeless(*b))
}

func TestACachedRefNeedsNoRequest(t *testing.T) {
	s, dir := serve(t, nil), t.TempDir()
	first := must(s.client(t, withEnv(map[string]string{"DFO_CACHE_DIR": dir})).FetchSpec(t.Context(), spec(1)))(t)
	for _, mode := range []dfo.Option{withEnv(nil), dfo.WithOffline(), withEnv(map[string]string{"DFO_OFFLINE": "1"})} {
		client := s.client(t, dfo.WithCacheDir(dir), mode)
		if again := must(client.FetchRef(t.Context(), first.Ref))(t); !sameRows(again, first) || !again.FromCache || !again.FetchedAt.Equal(first.FetchedAt) {
			t.Errorf("got %v, want %v", again, first)
		}
		_, err := client.FetchRef(t.Context(), first.Ref, dfo.Strict())
		wantCode(t, err, first.Warnings[0].Code)
	}
	wantEqual(t, "requests", len(s.seen("")), 3)

	must(s.client(t, dfo.WithCacheDir(dir)).FetchSpec(t.Context(), spec(1)))(t)
	wantEqual(t, "a spec is built again, and not downloaded", fmt.Sprint(len(s.seen(buildRoute)), len(s.seen(filesRoute))), "2 1")
}

func TestOfflineSendsNothing(t *testing.T) {
	s := serve(t, nil)
	ref := must(s.client(t).FetchSpec(t.Context(), spec(1)))(t).Ref
	client := s.client(t, dfo.WithOffline(), dfo.WithCacheDir(t.TempDir()))
	_, uncached := client.FetchRef(t.Context(), ref)
	_, typed := client.API().Datasets.GetHealth(t.Context())
	for _, err := range []error{uncached, typed, searching(t.Context(), client), fetching(t.Context(), client), requesting(t.Context(), client)} {
		wantEqual(t, "class", coded(t, err, codes.Offline).Class, dfo.ErrNetwork)
	}
	wantEqual(t, "requests", len(s.seen("")), 3)
}

func TestEachRenderingIsServedOffline(t *testing.T) {
	frame := strings.Replace(manifestOf(specID(1), fileOf(specID(1))), `"layout": 4`, `"layout": "frame"`, 1)
	for name, c := range map[string]struct {
		option dfo.FetchOption
		routes routes
	}{
		"parquet.json":       {dfo.PartyTotals(), nil},
		"parquet-frame.json": {dfo.Frame(), routes{buildRoute: reply(200, frame)}},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := serve(t, c.routes), t.TempDir()
			first := must(s.client(t, dfo.WithCacheDir(dir)).FetchSpec(t.Context(), spec(1), c.option))(t)
			must(os.Stat(filepath.Join(dir, "v1/dfo/cache1/manifests", specID(1), versionOf(specID(1)), name)))(t)
			again := must(s.client(t, dfo.WithCacheDir(dir), dfo.WithOffline()).FetchRef(t.Context(), first.Ref))(t)
			wantEqual(t, "same data", sameRows(again, first) && again.Stale, true)
		})
	}
}

func TestARefWhoseDigestChangedIsServedOffline(t *testing.T) {
	s, dir := serve(t, routes{snapshotRoute + "/file": reply(404, `{"code":"artifact_not_found"}`)}), t.TempDir()
	old := must(s.client(t).FetchSpec(t.Context(), spec(1)))(t).Ref
	old.Members[0].Artifact.Digest = digestOf([]byte("an earlier rendering"))
	online := must(s.client(t, dfo.WithCacheDir(dir)).FetchRef(t.Context(), old))(t)
	wantEqual(t, "warning", online.Warnings[len(online.Warnings)-1].Code, codes.RefDigestChanged)

	offline := s.client(t, dfo.WithCacheDir(dir), dfo.WithOffline())
	if got := must(offline.FetchRef(t.Context(), old))(t); !sameRows(got, online) {
		t.Errorf("got %v, want %v", got, online)
	}
	_, err := offline.FetchRef(t.Context(), old, dfo.Strict())
	wantCode(t, err, online.Warnings[0].Code)
}

func TestADamagedEntryIsAMiss(t *testing.T) {
	manifest := filepath.Join("v1/dfo/cache1/manifests", specID(1), versionOf(specID(1)), "parquet.json")
	for _, c := range []struct {
		path, content string
		requests      int
	}{
		{cachedFile("", specID(1)), "PAR1", 3},
		{manifest, "{", 1},
		{manifest, "{}", 1},
		{manifest, manifestOf(specID(2), nil), 1},
	} {
		s, dir := serve(t, nil), t.TempDir()
		client, offline := s.client(t, dfo.WithCacheDir(dir)), s.client(t, dfo.WithCacheDir(dir), dfo.WithOffline())
		first := must(client.FetchSpec(t.Context(), spec(1)))(t)
		if err := os.WriteFile(filepath.Join(dir, c.path), []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := offline.FetchRef(t.Context(), first.Ref)
		wantCode(t, err, codes.Offline)
		wantEqual(t, "same data", sameRows(must(client.FetchRef(t.Context(), first.Ref))(t), first), true)
		wantEqual(t, "requests", len(s.seen("")), 3+c.requests)
		must(offline.FetchRef(t.Context(), first.Ref))(t)
	}
}

func TestNothingIsWrittenUnasked(t *testing.T) {
	s, home := serve(t, nil), t.TempDir()
	env := map[string]string{"HOME": home, "USERPROFILE": home, "BBLOCKS_CACHE_DIR": home}
	must(s.client(t, withEnv(env)).FetchSpec(t.Context(), spec(1)))(t)
	must(s.client(t, withEnv(map[string]string{"DFO_CACHE_DIR": home}), dfo.WithoutCache()).FetchSpec(t.Context(), spec(1)))(t)
	wantEqual(t, "entries", len(must(os.ReadDir(home))(t)), 0)

	must(s.client(t, withEnv(env), dfo.WithCache()).FetchSpec(t.Context(), spec(1)))(t)
	must(os.Stat(cachedFile(home, specID(1))))(t)
}

func TestACacheThatCannotBeWrittenFailsNoFetch(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged) // where slog.Default writes
	must(serve(t, nil).client(t, dfo.WithCacheDir("cache_test.go")).FetchSpec(t.Context(), spec(1)))(t)
	wantEqual(t, "warned with no logger", strings.Contains(logged.String(), "WARN dfo: not cached"), true)
}

func TestConcurrentFetchesShareADownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serveInBubble(t, routes{storageRoute: after(10*time.Second, reply(200, string(fileOf(specID(1)))))})
		client := s.client(t, dfo.WithCacheDir(t.TempDir()))
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				if err := fetching(t.Context(), client); err != nil {
					t.Error(err)
				}
			})
		}
		synctest.Wait()
		hurried, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantCode(t, fetching(hurried, client), codes.DeadlineExceeded)
		callers.Wait()
		wantEqual(t, "downloads", len(s.seen(storageRoute)), 1)
	})
}

// The manifest of a stored version lists every file that was ever rendered of it.
func TestOfflineFindsItsFileAmongSeveral(t *testing.T) {
	other := func(rendering string) string {
		return fmt.Sprintf(`{"artifact_digest":%q,"url":"/api/other","rendering":{"format":"parquet","bundle":false,%s}},`, digestOf(nil), rendering)
	}
	snapshot := strings.Replace(manifestOf(specID(1), fileOf(specID(1))), `"artifacts": [`, `"artifacts": [`+other(`"without_party_totals":true`)+other(`"layout":3`), 1)
	s, cache := serve(t, routes{snapshotRoute: reply(200, snapshot)}), dfo.WithCacheDir(t.TempDir())
	first := must(s.client(t).FetchSpec(t.Context(), spec(1), dfo.PartyTotals()))(t)
	must(s.client(t, cache).FetchRef(t.Context(), first.Ref))(t)
	again := must(s.client(t, cache, dfo.WithOffline()).FetchSpec(t.Context(), spec(1), dfo.PartyTotals()))(t)
	wantEqual(t, "file", again.Members[0].Digest, first.Members[0].Digest)
}
