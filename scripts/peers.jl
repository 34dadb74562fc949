# The Julia peer of `cargo bench --bench fastest`, with its standard library. It speaks as `peers.py` does.

using Random

const LEN = 65_536
const TURN_NS = 10_000_000

function rows(::Type{T}) where {T}
    rng, out, coins = Xoshiro(1), zeros(T, LEN), zeros(Bool, LEN)
    Dict(
        "uniform draws" => () -> rand!(rng, out),
        "Bernoulli(0.3) draws" => () -> coins .= rand!(rng, out) .< T(0.3),
        "normal draws" => () -> randn!(rng, out),
        "exponential draws" => () -> randexp!(rng, out),
    )
end

function turn(work)
    work()
    first, best = time_ns(), typemax(UInt64)
    while (start = time_ns()) < first + TURN_NS
        work()
        best = min(best, time_ns() - start)
    end
    best / LEN
end

const ROWS = Dict("f32" => rows(Float32), "f64" => rows(Float64))
println("ready")
flush(stdout)
for line in eachline(stdin)
    name, dtype = rsplit(line, ", "; limit = 2)
    println(haskey(ROWS[dtype], name) ? turn(ROWS[dtype][name]) : "none")
    flush(stdout)
end
