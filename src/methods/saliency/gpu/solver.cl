// The iterations of graph/solver.cc, for every model, in one group. The unknowns are in local
// memory if IN_LOCAL_MEMORY, and otherwise where they were given.
//
// An iteration has a half on each vertex's own edges, which ends in their flows, and a half on the
// vertices, which gathers the flows. No two threads add to one place, so every run gives the same.

#if IN_LOCAL_MEMORY
#define UNKNOWN LOCAL
#else
#define UNKNOWN GLOBAL
#endif

/// As solver.cc's.
typedef struct {
  int vertices;
  int edges;
  int sparse;  ///< Whether the model is NLL0.
  int watch;   ///< Whether the energy is wanted.
  float tolerance;
  float lambda;
  float fidelity;
  float saliency;
  float delta;
  float a;
  float primal_step;
  float dual_step;
  float extrapolation;
} Problem;

/// high + low, with about twice a float's digits, so that a tolerance means what it does in double.
typedef struct {
  float high;
  float low;
} Precise;

FUNCTION void add(Precise* sum, float high, float low) {
  const float rounded = sum->high + high;
  const float taken = rounded - sum->high;
  sum->low += low + ((sum->high - (rounded - taken)) + (high - taken));
  sum->high = rounded;
}

/// `given` holds `first`, `target` and `value` as in a Graph, the control map, the degrees, and a
/// second Graph's `first` and `target`: the edges that count at each vertex as incoming. Next, from
/// word `at`, come the unknowns, which each launch leaves for the next.
///
/// `found` gets u, the iterations done, whether the energy has settled, and the energy before the
/// launch and after each iteration.
KERNEL(GROUP_SIZE, 1)
void solve(GLOBAL int* given, GLOBAL float* found, Problem problem, int at, int unknowns,
           int resumed, int iterations LOCAL_MEMORY_PARAMETER) {
  DECLARE_LOCAL_MEMORY;
  const int n = problem.vertices;
  GLOBAL const int* first = given;
  GLOBAL const int* target = first + n + 1;
  GLOBAL const float* value = (GLOBAL const float*)(target + problem.edges);
  GLOBAL const float* control = value + problem.edges;
  GLOBAL const float* degree = control + n;
  GLOBAL const int* first_incoming = (GLOBAL const int*)(degree + n);
  GLOBAL const int* incoming = first_incoming + n + 1;
  GLOBAL float* kept = (GLOBAL float*)given + at;

  const int t = THREAD_INDEX;
  LOCAL Precise* terms = (LOCAL Precise*)local_memory;
  LOCAL Precise* parts = terms + GROUP_SIZE;
#if IN_LOCAL_MEMORY
  UNKNOWN float* u = (LOCAL float*)(parts + PARTS);
#else
  UNKNOWN float* u = kept;
#endif
  UNKNOWN float* ahead = u + n;
  UNKNOWN float* dual = ahead + n;  // For NLL0, the multipliers.
  UNKNOWN float* flow = dual + problem.edges;
  UNKNOWN float* jump = flow + problem.edges;  // For NLL0 only.
  // A first launch is given only u.
  for (int i = t; i < unknowns; i += GROUP_SIZE) {
    if (!resumed && i >= n) {
      u[i] = i < 2 * n ? kept[i - n] : 0;
    } else if (IN_LOCAL_MEMORY) {
      u[i] = kept[i];
    }
  }
  BARRIER;

  // Every thread meets the same barriers in each turn, whatever the model: a turn is one sweep.
  const int sweeps = problem.sparse ? SWEEPS : 1;
  Precise before = {0, 0};
  int done = 0;
  bool settled = false;
  for (int sweep = 0;; sweep = (sweep + 1) % sweeps) {
    const bool watch = problem.watch && sweep == 0;
    Precise energy = {0, 0};
    for (int p = t; p < n && watch; p += GROUP_SIZE) {
      float length = 0;
      for (int edge = first[p]; edge < first[p + 1]; ++edge) {
        const float gradient = value[edge] * (u[target[edge]] - u[p]);
        length += gradient * gradient;
        if (problem.sparse && fabs(gradient) > LEAST_JUMP) add(&energy, problem.lambda, 0);
      }
      const float misfit = u[p] - control[p];
      const float gap = 1 - problem.delta * u[p];
      const float term = (problem.sparse ? 0 : sqrt(length)) +
                         (problem.fidelity * misfit * misfit - problem.saliency * gap * gap) / 2;
      add(&energy, term, 0);
    }
    terms[t] = energy;
    BARRIER;
    if (watch && t < PARTS) {
      for (int i = t + PARTS; i < GROUP_SIZE; i += PARTS) {
        add(&energy, terms[i].high, terms[i].low);
      }
      parts[t] = energy;
    }
    BARRIER;
    if (watch) {
      energy = parts[0];
      for (int i = 1; i < PARTS; ++i) add(&energy, parts[i].high, parts[i].low);
      if (t == 0) ((GLOBAL Precise*)(found + n + 2))[done] = energy;
      const float change = (energy.high - before.high) + (energy.low - before.low);
      settled = done > 0 && fabs(change) <= problem.tolerance;
      before = energy;
    }
    if (settled || done == iterations) break;

    for (int p = t; p < n; p += GROUP_SIZE) {
      const int begin = first[p];
      const int end = first[p + 1];
      if (problem.sparse) {
        for (int edge = begin; edge < end; ++edge) {
          const float gradient = value[edge] * (u[target[edge]] - u[p]);
          if (sweep == 0) {
            // This ends the iteration before.
            if (resumed || done > 0) dual[edge] += gradient - jump[edge];
            const float wanted = gradient + dual[edge];
            jump[edge] = wanted * wanted > 2 * problem.lambda / PENALTY ? wanted : 0;
          }
          flow[edge] = PENALTY * value[edge] * (gradient + dual[edge] - jump[edge]);
        }
      } else {
        float length = 0;
        for (int edge = begin; edge < end; ++edge) {
          dual[edge] += problem.dual_step * (value[edge] * (ahead[target[edge]] - ahead[p]));
          length += dual[edge] * dual[edge];
        }
        const float shrink = length > 1 ? rsqrt(length) : 1;
        for (int edge = begin; edge < end; ++edge) {
          dual[edge] *= shrink;
          flow[edge] = value[edge] * dual[edge];
        }
      }
    }
    BARRIER;
    for (int p = t; p < n; p += GROUP_SIZE) {
      float divergence = 0;
      for (int edge = first[p]; edge < first[p + 1]; ++edge) divergence += flow[edge];
      for (int i = first_incoming[p]; i < first_incoming[p + 1]; ++i) {
        divergence -= flow[incoming[i]];
      }
      const float b = problem.saliency * problem.delta - problem.fidelity * control[p];
      const float step = problem.sparse ? DAMPING / (1 + PENALTY * degree[p]) : problem.primal_step;
      const float next = fmin(fmax(u[p] + step * (problem.a * u[p] + divergence - b), 0.0f), 1.0f);
      ahead[p] = next + problem.extrapolation * (next - u[p]);
      u[p] = next;
    }
    BARRIER;
    if (sweep == sweeps - 1) ++done;
  }

  for (int p = t; p < n; p += GROUP_SIZE) found[p] = u[p];
  if (t == 0) {
    found[n] = (float)done;
    found[n + 1] = settled ? 1 : 0;
  }
#if IN_LOCAL_MEMORY
  for (int i = t; i < unknowns; i += GROUP_SIZE) kept[i] = u[i];
#endif
}
