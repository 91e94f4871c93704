data class Road(val from: Int, val to: Int, val length: Int)

fun main() {
    val roads = (0 until 3000).map { Road(it % 300, (it * 37 + it / 300) % 300, it % 17 + 1) }.groupBy(Road::from)
    val best = sortedMapOf(0 to 0)
    val queue = java.util.PriorityQueue(compareBy<Pair<Int, Int>> { it.second }).apply { add(0 to 0) }
    for ((town, distance) in generateSequence { queue.poll() }) {
        roads[town].orEmpty().filter { distance + it.length < best[it.to] ?: Int.MAX_VALUE }.forEach {
            best[it.to] = distance + it.length
            queue += it.to to distance + it.length
        }
    }
    println("${best.size} towns, ${best.values.sum()} in all, ${sequence { yieldAll(best.values) }.take(5).toList()}")
}
