function queens(size, placed) {
    if (placed.length === size) return 1;
    var count = 0;
    for (let column = 0; column < size; column++) {
        if (placed.every((other, row) => other !== column && Math.abs(other - column) !== placed.length - row)) {
            count += queens(size, placed.concat([column]));
        }
    }
    return count;
}
var words = new java.util.TreeMap();
"the cat and the hat and the bat".replace(/\w+/g, word => words.put(word, Number(words.get(word)) + 1));
print(JSON.stringify([4, 5, 6, 7, Number(arguments[0] || 8)].map(size => queens(size, []))), words, (1 / 3).toFixed(8));
