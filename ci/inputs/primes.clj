(defprotocol Shape (area [shape]))
(defrecord Box [width height] Shape (area [_] (* width height)))
(defn prime? [n] (not-any? #(zero? (rem n %)) (take-while #(<= (* % %) n) (iterate inc 2))))

(def total (ref 0))
(dorun (pmap (fn [n] (dosync (alter total + (area (->Box n 1/3))))) (filter prime? (range 2 5000))))
(println @total (into (sorted-map) (frequencies (map #(rem % 10) (filter prime? (range 2 20000))))))
(shutdown-agents)
