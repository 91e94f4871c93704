sealed trait Expression
case class Number(value: BigInt) extends Expression
case class Sum(terms: List[Expression]) extends Expression
case class Product(left: Expression, right: Expression) extends Expression

object Expressions {
  def value(expression: Expression): BigInt = expression match {
    case Number(n) => n
    case Sum(terms) => terms.map(value).sum
    case Product(left, right) => value(left) * value(right)
  }

  def grow(depth: Int): Expression =
    if (depth == 0) Number(2) else Sum((for (i <- 1 to 3) yield Product(Number(i), grow(depth - 1))).toList)

  def main(args: Array[String]): Unit = println((0 to 9).map(depth => value(grow(depth))).mkString(" "))
}
