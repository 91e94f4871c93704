@groovy.transform.Canonical
class Item { String name; BigDecimal price }

def items = (1..(args ? args[0] as int : 3000)).collect { new Item("item${it % 4}", it / 8) }
println items.groupBy { it.name }.collectEntries { name, group -> [name, group*.price.sum()] }
Integer.metaClass.squared = { -> delegate * delegate }
println((1..10)*.squared())
