import collections
import re

from java.util import TreeMap

text = " ".join("w%d" % (n * n % 13) for n in range(20000))
print(TreeMap(dict(collections.Counter(re.findall(r"\w+", text)))))
print(sum(n ** 20 for n in range(3000) if n % 3))
