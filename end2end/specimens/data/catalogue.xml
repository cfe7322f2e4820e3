<catalogue>
  <book id="1" shelf="travel"><title>Slow Trains North</title><author>Lindqvist</author></book>
  <book id="2" shelf="travel"><title>A Year of Ferries</title><author>Okafor</author></book>
  <book id="3" shelf="cooking"><title>Soup for Twelve</title><author>Marchetti</author></book>
  <book id="4" shelf="history"><title>The Salt Roads</title><author>Okafor</author></book>
</catalogue>
